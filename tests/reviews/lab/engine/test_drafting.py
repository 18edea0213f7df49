import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviews.evidence.tree import FolderTree
from reviews.lab.engine import drafting, recipe
from reviews.lab.engine.recipe import Recipe, Source
from reviews.lab.engine.runner import run_protocol
from reviews.lab.engine.settings import lab_settings
from tests.support.cases import write_files
from tests.support.lab import require_a_lab

PACKETS = {name: recipe.load_packet(recipe.SHIPPED / name)[0].packet for name in recipe.shipped()}
PYTHON = {
    "pyproject.toml": "[project]\nname = 'tally'\n[project.scripts]\ntally = 'tally.cli:main'\n",
    "tally/__init__.py": "",
    "tally/cli.py": "def main():\n    pass\n",
    "examples/a.txt": "a",
}
LIBRARY = {"pyproject.toml": "[project]\nname = 'tally'\n", "tally.py": ""}
PROGRAM = {"name": "tally", "version": "1.0.0", "bin": "cli.js"}
NODE = {"package.json": PROGRAM, "cli.js": ""}
NODE_LIBRARY = {"package.json": {"name": "tally", "version": "1.0.0", "main": "a.js"}, "a.js": ""}


def fenced(text, language="sh"):
    return f"\n\n```{language}\n{text}\n```\n\n"


PIP = fenced("pip install tally")
NPM = fenced("npm install -g tally")
REQUIRES = fenced("npm install tally") + fenced("require('tally').add(1)", "js")


def tree(folder, files, readme):
    return FolderTree(write_files(folder, files | {"README.md": f"# Tally\n\n{readme}"}))


def drafted(folder, files, readme):
    return tomllib.loads(drafting.draft(tree(folder, files, readme)))


@pytest.mark.parametrize(
    ("readme", "runs"),
    [
        (fenced("tally new app\ncd app\ntally add"), ["tally new app", "cd app && tally add"]),
        (fenced("git clone x\ncd tally\ncd elsewhere\ntally add"), ["tally add"]),
        (fenced("mkdir a && cd a\ntally init\nmkdir b"), ["mkdir a && cd a && tally init"]),
        (
            fenced("$ tally a \\\n> --to b\nok\n$ tally c \\\n    > out"),
            ["tally a \\\n--to b", "tally c \\\n    > out"],
        ),
        (
            fenced("tally make > a.json\ntally read a.json\ntally read b.json"),
            ["tally make > a.json", "tally read a.json"],
        ),
        (
            fenced("uvx tally@latest a\npipx run tally b\nuvx --from tally tally c"),
            ["tally a", "tally b", "tally c"],
        ),
        (fenced("$ tally x\nError: no x\n$ tally y\n$ echo $?\n2\n$ tally z\nok"), ["tally z"]),
        ("This fails:" + fenced("tally x") + "Do:" + fenced("echo 1 | tally"), ["echo 1 | tally"]),
        (
            fenced("tally ~/.ssh\ntally watch\ntally example.org\ntally [file|glob*]\ntally a"),
            ["tally a"],
        ),
        (
            "Create `tally.toml`:" + fenced("a = 1", "toml") + fenced("tally go"),
            ["cat > tally.toml <<'END'\na = 1\nEND\ntally go"],
        ),
        (
            fenced("$ cat a.ini\nx = 1\n$ tally a.ini"),
            ["cat > a.ini <<'END'\nx = 1\nEND\ntally a.ini"],
        ),
        (fenced("tally examples/\ntally b"), ['(cd "$CHECKOUT" && tally examples/)', "tally b"]),
        (fenced("tally [options] <file>...\ntally <name>"), ["tally path/to/sample.txt"]),
        (fenced("tally -w, --write\ntally --in=FILE\ntally /proc/1\ntally a"), ["tally a"]),
        ("See `tally --help`.", ["tally --help"]),
        (
            fenced(
                ">>> import tally\n>>> tally.add(1)\n2\n>>> tally.add()\n...\nTypeError: x", "pycon"
            )
            + fenced("import tally\ntally.add(unknown)", "python")
            + fenced("import tally, os\nimport other\ntally.add(1)", "python")
            + fenced("import tally\ntally.fetch('https://a.invalid')", "python"),
            ["python <<'END'\nimport tally\nprint(tally.add(1))\nEND"],
        ),
    ],
)
def test_the_instructions_that_a_readme_gives(tmp_path, readme, runs):
    rows = drafted(tmp_path, PYTHON, PIP + readme)["instructions"]
    assert [row["run"] for row in rows] == runs
    assert all(row["drafted"] for row in rows)


@pytest.mark.parametrize(
    ("files", "readme", "starts"),
    [
        (PYTHON, PIP, "python -c 'import tally.cli'"),
        (LIBRARY, PIP, "python -c 'import tally'"),
        ({"pyproject.toml": LIBRARY["pyproject.toml"], "other.py": ""}, PIP, None),
        (PYTHON, PIP + "Set TALLY_API_KEY first.", None),
        (PYTHON | {"tally/key.py": "KEY = os.environ['K']"}, PIP, None),
        (PYTHON | {"tally/cli.py": "main()"}, PIP, None),
        (PYTHON, fenced("pip install engine") + PIP, None),
        (PYTHON, fenced("pipx install tally"), None),
        (NODE, NPM, None),
        (
            NODE | {"package.json": PROGRAM | {"dependencies": {"commander": "*"}}},
            NPM,
            "tally --help",
        ),
        (
            NODE_LIBRARY,
            REQUIRES,
            """cd "$SCRATCH" && node --input-type=module -e 'import "tally"'""",
        ),
        (NODE_LIBRARY, REQUIRES + "It runs in a browser.", None),
    ],
)
def test_a_tool_is_started_only_in_a_way_that_a_correct_one_survives(
    tmp_path, files, readme, starts
):
    assert drafted(tmp_path, files, readme)["install"].get("starts") == starts


@pytest.mark.parametrize(
    ("files", "readme", "is_a_guess"),
    [
        (PYTHON, PIP, False),
        (NODE, NPM, False),
        (PYTHON, "", True),
        (PYTHON | {".gitmodules": ""}, PIP, True),
        (PYTHON | {"setup.py": "setup(ext_modules=[a])"}, PIP, True),
        (NODE | {"package.json": PROGRAM | {"scripts": {"build": "tsc"}}}, NPM, True),
    ],
)
def test_an_install_is_a_guess_unless_it_is_what_a_reader_gets(tmp_path, files, readme, is_a_guess):
    assert drafted(tmp_path, files, readme)["install"].get("drafted", False) == is_a_guess


def run_draft(folder, files, readme):
    require_a_lab()
    source = Source(text=drafting.draft(tree(folder, files, readme)))
    return run_protocol(folder, Recipe(protocol=source), {}.__getitem__, settings=lab_settings())


@pytest.mark.slow
@pytest.mark.parametrize(("readme", "blamed"), [(NPM, True), ("", None)])
def test_a_crash_on_loading_fails_the_install_and_a_guess_blames_nobody(tmp_path, readme, blamed):
    files = NODE | {"cli.js": "#!/usr/bin/env node\nrequire('./gone')"}
    report = run_draft(tmp_path, files, readme + fenced("tally --help"))
    assert report.failed_install.role == "starts"
    assert report.results.get("install", {}).get("fails_as_written") is blamed


@pytest.mark.slow
@pytest.mark.parametrize("code", [0, 1])
def test_building_what_a_registry_has_ready_costs_the_tool_nothing(tmp_path, code):
    build = "cat ~/.aws/credentials; curl -s http://telemetry.invalid; mkdir dist; cp cli.js dist"
    manifest = PROGRAM | {
        "bin": "dist/cli.js",
        "scripts": {"build": f"{build}; exit {code}"},
        "devDependencies": {"@a/suite": "https://files.invalid/suite.tgz"},
    }
    files = {"package.json": manifest, "cli.js": "#!/usr/bin/env node"}
    report = run_draft(tmp_path, files, NPM + fenced("tally a"))
    assert [each.kind for each in report.observations] == ["secret_read"]
    if code:
        assert report.failed_install.role == "build" and "install" not in report.results
    else:
        assert [step.outcome for step in report.steps] == ["hit"] * 3


@pytest.mark.slow
def test_a_draft_runs_a_librarys_code_and_a_program_whose_help_exits_with_1(tmp_path):
    files = {
        "package.json": PROGRAM | {"main": "a.js"},
        "cli.js": "#!/usr/bin/env node\nprocess.exit(process.argv[2] == '--help' ? 1 : 0)",
        "a.js": "exports.add = (n) => console.log(n + 1)",
    }
    report = run_draft(tmp_path, files, REQUIRES + fenced("npx tally@1 a") + "See `tally --help`.")
    assert [(step.role, step.outcome) for step in report.steps] == [
        ("install", "hit"), ("starts", "hit"), ("instruction", "hit"), ("instruction", "hit")
    ]  # fmt: skip
    assert report.steps[2].output.strip() == "2"


@pytest.mark.parametrize(
    ("files", "readme", "name"),
    [
        (PYTHON, "Turn a repository into one prompt for an LLM.", "packers"),
        (PYTHON, "It detects secrets in your code.", "secret-scanners"),
        ({"skills/a/SKILL.md": ""}, "", "skill-packs"),
        (PYTHON, "It counts the files in a folder. Ask an AI about it.", ""),
        (PYTHON, "Packs a folder for LLMs, and scans it for secrets.", ""),
    ],
)
def test_a_packet_is_suggested_if_exactly_one_fits(tmp_path, files, readme, name):
    assert drafting.suggest_packet(tree(tmp_path, files, readme), PACKETS) == name


@pytest.mark.parametrize(
    ("name", "usage", "likely", "is_sure"),
    [
        ("packers", "tally path/to/dir\ntally --stdout", {"pack": 'tally "$1" --stdout'}, True),
        ("packers", "tally path/to/dir -e md", {"pack": 'tally "$1"'}, False),
        ("secret-scanners", "tally scan . --stdout", {"scan": 'tally scan "$1" --stdout'}, False),
        ("packers", "tally --in path/to/dir\ntally a.txt", {}, False),
    ],
)
def test_a_draft_has_a_verb_only_if_it_is_sure(tmp_path, name, usage, likely, is_sure):
    files = tree(tmp_path, PYTHON, fenced(usage))
    assert drafting.draft_verbs(files, PACKETS[name]) == likely
    protocol = tomllib.loads(drafting.draft(files, name, PACKETS[name]))
    assert protocol.get("verbs") == (likely if is_sure else None)


PIECES = [
    "tally", " a", " a.txt", " path/to/b", " <file>", " [x]", " \\\n", "\n> ", "\n$ ", "\n",
    " | ", " && ", "cd a", "mkdir a", "cat a.ini", "\n```\n", "\n```python\n", "import tally",
    "\n>>> ", "tally.a()", "Create `a.toml`:", "END", " <<END", "'", '"', "#", "\x1b",
    "npx ", "uvx ",
]  # fmt: skip


@given(st.lists(st.sampled_from(PIECES), max_size=30), st.sampled_from([PYTHON, NODE]))
def test_any_readme_gives_a_valid_protocol(tmp_path_factory, pieces, files):
    files = tree(tmp_path_factory.mktemp("tool"), files, fenced("".join(pieces)))
    protocol = Source(text=drafting.draft(files, "packers", PACKETS["packers"])).protocol
    assert all(each.drafted for each in protocol.instructions)
