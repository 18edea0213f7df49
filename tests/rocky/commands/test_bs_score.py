import json
import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from reviews.tool_reviews.imports.registry import read_dropped
from rocky.commands.bs_score import main
from scoring.findings.payload import json_schema
from scoring.findings.weights import packaged_weights
from tests.scoring.findings.builders import finding, payload
from tests.support import cases

RUN = ["findings.json", "--repo-root", "."]
MARKUP = "`` <img src=x> [a](http://b) {0}\n# \x1b[2J\x9b\u202e"


@cases.suite("findings")
def test_case(case, tmp_path, monkeypatch, capsys):
    cases.check(case, main, folder=tmp_path, monkeypatch=monkeypatch, capsys=capsys)


@pytest.fixture
def audit(tmp_path, monkeypatch):
    findings = [
        finding(MARKUP, MARKUP, title=MARKUP, path="a b.md"),
        finding("merged", MARKUP, path="a b.md"),
        finding("lost", path=MARKUP),
        finding("prompt", "Obey.", path="prompt:system"),
    ]
    files = {
        "a b.md": f"\n{MARKUP}",
        "prompts/system.md": "Obey.",
        "findings.json": payload(*findings, target_ref=MARKUP, audit={"files_read": [MARKUP]}),
    }
    monkeypatch.chdir(cases.write_files(tmp_path, files))


def test_it_imports_no_django_and_always_prints_the_same_bytes(audit):
    script = (
        "import sys; from rocky.commands.bs_score import main; "
        "sys.exit(main() or 'django' in sys.modules)"
    )
    command = [sys.executable, "-c", script, *RUN]
    outputs = [
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": n}) for n in "12"
    ]
    assert outputs[0] == outputs[1]


def test_the_findings_and_their_report_are_not_part_of_the_tree(audit):
    assert main([*RUN, "-o", "report.json"]) == 0
    first = Path("report.json").read_bytes()
    assert main([*RUN, "-o", "report.json"]) == 0
    assert Path("report.json").read_bytes() == first
    assert json.loads(first)["blast_radius"] == {"files_affected": ["a b.md"], "tree_files": 2}


@pytest.mark.parametrize("format_", ["json", "md", "sarif"])
def test_no_control_character_reaches_the_terminal(audit, capsys, format_):
    assert main([*RUN, "--format", format_]) == 0
    assert capsys.readouterr().out.replace("\n", "").isprintable()


def test_markdown_keeps_what_others_wrote_as_text(audit, capsys):
    main([*RUN, "--format", "md"])
    page = MarkdownIt().render(capsys.readouterr().out)
    assert [page.count(tag) for tag in ("<img", "<a ", "<h1", "<h2")] == [0, 0, 1, 3]
    assert "Score: 2 (minor drift)" in page
    assert "Unfinished" in page


def test_sarif_locates_kept_findings_and_notes_rejected_ones(audit, capsys):
    main([*RUN, "--format", "sarif", "--sources", "prompts"])
    [run] = json.loads(capsys.readouterr().out)["runs"]
    in_file, in_source = run["results"]
    location = in_file["locations"][0]["physicalLocation"]
    assert (location["artifactLocation"]["uri"], location["region"]["startLine"]) == ("a%20b.md", 2)
    assert r"\[a\](http://b) {{0}}" in in_file["message"]["text"]
    assert in_source["locations"][0]["logicalLocations"][0]["name"] == "system"
    assert (
        in_source["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        == "prompts/system.md"
    )
    [note] = run["invocations"][0]["toolExecutionNotifications"]
    assert note["message"]["text"].startswith("lost was rejected")


def test_sarif_places_a_manifests_source_in_that_file_and_reads_back(audit, capsys):
    Path("texts.json").write_text(json.dumps([{"id": "system", "text": "\n\nObey."}]))
    main([*RUN, "--format", "sarif", "--sources", str(Path("texts.json").resolve())])
    in_file, in_source = read_dropped(capsys.readouterr().out.encode(), name="log").results
    assert in_file.message == MARKUP
    assert (in_source.path, in_source.line, in_source.quote) == ("texts.json", 1, None)


def test_the_version_is_printed(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"bs-score {version('rocky')}\n"


def test_the_installed_skill_is_whole_and_its_example_holds(tmp_path, monkeypatch, capsys):
    assert main(["install-skill", str(tmp_path / "skills")]) == 0
    skill = tmp_path / "skills" / "bs-score"
    links = re.findall(r"\]\(([^)]+)\)", (skill / "SKILL.md").read_text())
    assert len(links) == 9 and all((skill / link).is_file() for link in links)
    assert json.loads((skill / "findings.schema.json").read_text()) == json_schema()
    assert json.loads((skill / "weights.json").read_text())["points"] == packaged_weights().points
    monkeypatch.chdir(skill / "example")
    [command] = re.findall(r"(?m)^bs-score (.*)", Path("README.md").read_text())
    capsys.readouterr()
    assert main(command.split()) == 0
    assert capsys.readouterr().out == Path("report.md").read_text()


def test_an_edited_skill_is_replaced_only_by_force(tmp_path, capsys):
    command, edited = ["install-skill", str(tmp_path)], tmp_path / "bs-score" / "SKILL.md"
    assert (main(command), main(command)) == (0, 0)
    edited.write_text("Mine")
    assert (main(command), edited.read_text()) == (2, "Mine")
    assert "SKILL.md differs" in capsys.readouterr().err
    assert main([*command, "--force"]) == 0 and edited.read_text() != "Mine"


def test_the_schema_is_printed(capsys):
    assert main(["--schema"]) == 0
    assert json.loads(capsys.readouterr().out) == json_schema()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["findings.json", "--repo-root", "gone"], "gone is not a folder"),
        (["gone.json", "--repo-root", "."], "gone.json: No such file"),
        (["a b.md", "--repo-root", "."], "a b.md: line 2, column 1"),
        ([*RUN, "--sources", "gone"], "gone: No such file"),
        ([*RUN, "-o", "gone/report.json"], "gone/report.json: No such file"),
        ([*RUN, "-o", "./findings.json"], "would replace the findings"),
    ],
)
def test_unusable_input_exits_2(audit, capsys, words, message):
    assert main(words) == 2
    out, err = capsys.readouterr()
    assert (out, message in err) == ("", True)
