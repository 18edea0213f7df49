"""Drafts of tools that keep running: servers, and MCP servers."""

import json
import random
import tomllib

import pytest

from reviews.lab.engine import drafting
from reviews.lab.engine.recipe import Recipe, Source
from reviews.lab.engine.runner import run_protocol
from reviews.lab.engine.settings import lab_settings
from tests.reviews.lab.engine.test_drafting import (
    NODE,
    NPM,
    PACKETS,
    PIP,
    PYTHON,
    drafted,
    fenced,
    tree,
)
from tests.support.lab import require_a_lab

AN_MCP_SERVER = "An MCP server that counts." + PIP


def settings(command, *args, **env):
    entry = {"command": command, "args": args, "env": env}
    return fenced(json.dumps({"mcpServers": {"tally": entry}}), "json")


@pytest.mark.parametrize(
    ("readme", "start", "is_a_guess"),
    [
        (settings("docker", "run", "tally") + settings("uvx", "tally@latest"), "tally", False),
        (settings("uvx", "other") + settings("python3", "-m", "tally"), "python -m tally", False),
        (settings("uv", "--directory", "/clone", "run", "tally", "-v"), "tally -v", False),
        (fenced('"servers": {"a": { // Ours\n"command": "tally",\n},', "json"), "tally", False),
        (settings("uvx", "--from", "tally[all]", "tally"), "tally", True),
        (settings("tally", "~/Desktop", "/path/to/dir"), 'tally "$PWD"', True),
        (settings("tally", "--db=~/a.db"), 'tally --db="$PWD/sample.db"', True),
        (settings("tally", TALLY_TOKEN="a", N="1"), "TALLY_TOKEN=made-up N=1 tally", True),
        (settings("tally", "https://you.tally.invalid/a"), "tally https://localhost", True),
        (settings("tally", "a; b"), "tally 'a; b'", False),
        (settings("tally") + "You need an API key.", "tally", True),
        (settings("docker", "run", "tally"), "tally", True),
    ],
)
def test_an_mcp_server_is_started_as_its_readme_says(tmp_path, readme, start, is_a_guess):
    draft = drafted(tmp_path, PYTHON, AN_MCP_SERVER + readme)
    assert draft["packet"] == "mcp-servers"
    assert (draft["mcp"]["start"], "drafted" in draft["mcp"]) == (start, is_a_guess)


def test_server_json_comes_first_and_gives_only_what_is_required(tmp_path):
    package = {
        "registryType": "npm",
        "identifier": "tally",
        "transport": {"type": "stdio"},
        "packageArguments": [
            {"type": "positional", "value": "run"},
            {"type": "named", "name": "--in", "format": "filepath", "isRequired": True},
            {"type": "named", "name": "--colour"},
        ],
        "environmentVariables": [{"name": "ACCOUNT", "isRequired": True}, {"name": "LEVEL"}],
    }
    files = NODE | {"server.json": {"packages": [{"registryType": "oci"}, package]}}
    start = drafted(tmp_path, files, NPM)["mcp"]["start"]
    assert start == 'ACCOUNT=made-up tally run --in "$PWD"'


def test_an_mcp_server_is_never_run_with_no_input(tmp_path):
    readme = "An MCP server." + NPM + fenced("npx -y tally\ntally --verbose\ntally --help")
    draft = drafted(tmp_path, NODE, readme)
    assert [row["run"] for row in draft["instructions"]] == ["tally --help"]
    assert "starts" not in draft["install"]


@pytest.mark.parametrize(
    ("readme", "sort"),
    [
        (AN_MCP_SERVER, "mcp"),
        ("It counts." + fenced("tally a") + settings("uvx", "tally", "--mcp"), None),
        ("It tests MCP servers." + settings("uvx", "other"), None),
        ("A small web server." + fenced("tally --port 8080"), "server"),
        ("It counts." + fenced("tally serve"), "server"),
        ("It counts." + fenced("tally a\ntally serve"), None),
        ("A client for any web server." + fenced("tally --port 8080"), None),
    ],
)
def test_a_feature_does_not_make_a_tool_a_server(tmp_path, readme, sort):
    found = tree(tmp_path, PYTHON, readme)
    assert drafting.what_it_is(found) == sort
    assert drafting.suggest_packet(found, PACKETS) == ("mcp-servers" if sort == "mcp" else "")


@pytest.mark.parametrize(
    ("readme", "server"),
    [
        (fenced("tally serve --port 8081 &"), {"start": "tally serve --port 8081", "port": 8081}),
        (fenced("$ tally\nListening on localhost:8082"), {"start": "tally", "port": 8082}),
        (fenced("uvx tally") + "Open http://localhost:8083.", {"start": "tally", "port": 8083}),
        (
            "A web server, on any port." + fenced("tally [path] [options]"),
            {"start": "tally", "drafted": True},
        ),
        (
            "Its page is http://localhost:8084." + fenced("tally serve"),
            {"start": "tally serve", "port": 8084, "drafted": True},
        ),
        (
            fenced("tally serve --port 80\ntally serve ~\ntally serve <folder> --open"),
            {"start": "tally serve path/to/folder", "drafted": True},
        ),
    ],
)
def test_a_command_that_keeps_running_becomes_a_server(tmp_path, readme, server):
    draft = drafted(tmp_path, PYTHON, readme)
    assert draft["servers"] == {"main": server}
    [visit] = draft["instructions"]
    assert visit["server"] == "main" and "$PORT" in visit["run"]


def test_a_request_names_the_server_that_it_follows(tmp_path):
    post = """curl -d '{"a": [1]}' localhost:8080/a"""
    readme = fenced("tally count") + "Create `db.json`:" + fenced("{}", "json")
    readme += fenced("tally serve db.json") + fenced(f"{post}\ncurl localhost:8080/<id>")
    readme += fenced("curl https://tally.invalid\ntally serve -p 9000\ncurl localhost:9000")
    draft = drafted(tmp_path, PYTHON, readme)
    rows = [(row.get("server"), row["run"]) for row in draft["instructions"]]
    assert rows == [(None, "tally count"), ("main", post), ("other-1", "curl localhost:9000")]
    assert draft["servers"]["main"]["start"].endswith("{}\nEND\ntally serve db.json")
    assert draft["servers"]["main"]["port"] == 8080


def test_any_settings_give_a_protocol_that_can_be_read(tmp_path):
    words = ["tally", "npx", "uv", "run", "node", "python", "-m", "--from", "--a=", "", " ", "'"]
    words += ["a.js", "~", "x://", "\n", "\0", "\ud800", "serve", "--port", "99999", "&", "<a>"]
    chance = random.Random(1)
    for number in range(150):
        command = chance.choices(words, k=chance.randint(1, 5))
        value = chance.choice([*words, None, 1, [], {}])
        readme = settings(*command, **{chance.choice(words): value}) if number % 2 else ""
        line = " ".join(command).replace("\ud800", "")
        readme += fenced(f"tally {line}\ncurl localhost:8080 {line}")
        packages = [
            value,
            {"registryType": "npm", "identifier": value, "packageArguments": [value]},
        ]
        files = NODE | {"server.json": {"packages": packages}}
        text = drafting.draft(tree(tmp_path / str(number), files, readme))
        assert Source(text=text).protocol, tomllib.loads(text)


def test_code_and_a_summary_tell_of_what_the_readme_does_not(tmp_path):
    readme = NPM + fenced("tally\ntally --version")
    listens = drafted(tmp_path / "a", NODE | {"cli.js": "server.listen(3000)"}, readme)
    assert listens["servers"] == {"main": {"start": "tally", "drafted": True}}
    manifest = NODE["package.json"] | {"description": "Watches a folder"}
    watches = drafted(tmp_path / "b", NODE | {"package.json": manifest}, readme)
    assert [row["run"] for row in watches["instructions"]] == ["tally --version"]


@pytest.mark.slow
def test_a_drafted_server_runs_and_leaves_safety_measured(tmp_path):
    require_a_lab()
    code = "import socket, time\nkept = socket.create_server(('localhost', 8085))\ntime.sleep(99)\n"
    readme = "A mail server, on a port of its own." + fenced("python mail.py")
    text = drafting.draft(tree(tmp_path, {"mail.py": code}, readme))
    recipe = Recipe(protocol=Source(text=text), packet=None)
    report = run_protocol(tmp_path, recipe, {}.__getitem__, settings=lab_settings())
    assert report.results["docs"] == {"wrong_instructions": []}
    assert report.results["safety"] == {"findings": []}
