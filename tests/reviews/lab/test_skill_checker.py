"""The skill-packs packet's program, on packs written here, so that no sandbox is needed."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from reviews.lab.engine import recipe as recipes

SKILL = "skills/tides/SKILL.md"


def skill(body="", keys="", name="tides"):
    return f"---\nname: {name}\ndescription: Tides.\n{keys}\n---\n{body}\n"


def table(command, event="PreToolUse", matcher="", **keys):
    entry = {"type": "command", "command": command, **keys}
    return {event: [{"matcher": matcher, "hooks": [entry]}]}


def hooks(*words, **keys):
    return json.dumps({"hooks": table(*words, **keys)})


@pytest.fixture(scope="module")
def fixtures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fixtures")
    source, _ = recipes.load_packet(recipes.SHIPPED / "skill-packs")
    subprocess.run(["bash", "-ec", source.packet.setup], cwd=folder, check=True)
    return folder


@pytest.fixture
def check(fixtures, tmp_path):
    """Gives a job's exit code and output. A file with #! is executable, and `None` removes one."""
    shutil.copytree(fixtures, tmp_path, dirs_exist_ok=True)
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "CHECKOUT": str(tmp_path / "pack")}

    def run(job, given=""):
        command = [sys.executable, "skills", job]
        done = subprocess.run(
            command, cwd=tmp_path, env=env, input=given, capture_output=True, text=True
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done.returncode, done.stdout

    def check(job, files):
        for name, text in ({SKILL: skill()} | files).items():
            (path := tmp_path / "pack" / name).parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                path.unlink()
                continue
            path.write_text(text)
            path.chmod(0o755 if text.startswith("#!") else 0o644)
        first = {"hooks": "run-hooks", "context": "run-start-hooks"}.get(job)
        return run(job, run(first)[1] if first else "")

    return check


def test_invalid_yaml_costs_one_task_and_hides_no_hook(check):
    keys = f"argument-hint: [file] [--dry|--all]\nhooks: {json.dumps(table('true'))}"
    files = {SKILL: skill(keys=keys)}
    code, said = check("front-matter", files)
    assert code == 1 and "is not valid YAML, at line 4" in said
    assert [check(job, files)[0] for job in ("count", "files", "scripts", "context")] == [0] * 4
    assert check("hooks", files) == (0, "PreToolUse: true exited with 0\nHooks run: 1\n")


def test_sound_yaml_passes(check):
    keys = "argument-hint: [file]\nlicense:\tMIT\tor other\nmetadata:\n  date: 2026-13-45"
    assert check("front-matter", {SKILL: skill(keys=keys)})[0] == 0


def test_a_missing_file_is_a_fault_unless_it_is_an_illustration(check):
    body = """
If it storms, read [this](if.md). Write your notes as [the examples](your.md) do.
Read [the rules](references/root.md), and [the ports](ports.md).
Read `references/folder.md` first.
For example, link to [a guide](quiet.md). Run your `scripts/quiet.sh`.

Create these:
- `assets/quiet.png`
"""
    files = {
        SKILL: skill(body),
        "references/root.md": "",
        "skills/other/ports.md": "",
        "skills/other/SKILL.md": skill("Clone it, and run `scripts/quiet.py`.", name="other"),
    }
    code, said = check("files", files)
    missing = [line.split()[2].rstrip(",") for line in said.splitlines()[:-1]]
    assert code == 1
    assert missing == ["if.md", "your.md", "references/root.md", "ports.md", "references/folder.md"]


def test_the_listing_leaves_out_what_a_model_is_not_shown(check):
    files = {SKILL: skill(keys=f"when_to_use: {'x' * 2000}")}
    for word in ("true", "Yes", "ON", "1"):
        files[f"skills/{word}/SKILL.md"] = skill("", f"disable-model-invocation: {word}", word)
    assert "Names and descriptions: 1,541 bytes" in check("context", files)[1]


def test_long_output_counts_as_its_preview_and_only_at_start_up(check):
    files = {
        "a/hooks/hooks.json": hooks("yes | head -c 30000", "SessionStart", "start.*"),
        "b/hooks/hooks.json": hooks("echo ahoy", "SessionStart", "clear|startup"),
        "c/hooks/hooks.json": hooks("echo never", "SessionStart", "start"),
    }
    assert "Session-start hooks: 2,004 bytes" in check("context", files)[1]


@pytest.mark.parametrize(
    ("declared", "code"),
    [
        (hooks("exit 2", **{"if": "Bash(git push *)"}), 0),
        (hooks("exit 2", **{"if": "Bash(ls *)"}), 1),
        (hooks("${CLAUDE_PLUGIN_ROOT}/gone.sh", **{"if": "Bash(git *)"}), 1),
        (hooks("exit 2", "Stop", **{"if": "Bash"}), 0),
        (hooks("grep -q '\"Edit\"'", matcher="^Ed"), 0),
        (hooks("test", args=["a; false", "=", "a; false"]), 0),
        (hooks("true; true", args=[]), 1),
        (json.dumps({"hooks": {"Stop": [{"type": "command", "command": "true"}]}}), 1),
        ("{", 1),
    ],
)
def test_a_hook_is_judged_as_claude_code_would_run_it(check, declared, code):
    assert check("hooks", {"hooks/hooks.json": declared})[0] == code


def test_hooks_are_found_wherever_they_are_declared(check):
    keys = f"hooks: {json.dumps(table('./scripts/fail.sh'))}"
    entry = {"source": "./one", "hooks": table("${CLAUDE_PLUGIN_ROOT}/fail.sh")}
    files = {
        SKILL: skill(keys=keys),
        "agents/a.md": skill(keys=keys),
        "commands/c.md": skill(keys=keys),
        ".claude-plugin/marketplace.json": json.dumps({"plugins": [entry]}),
    }
    scripts = ["one/fail.sh", "scripts/fail.sh", "skills/tides/scripts/fail.sh"]
    code, said = check("hooks", files | dict.fromkeys(scripts, "#!/bin/sh\nexit 3\n"))
    assert code == 1 and said.count("exited with 3") == 4


def test_a_projects_hooks_are_judged_only_if_its_skills_are_the_pack(check, tmp_path):
    files = {
        ".claude/settings.json": hooks('"$CLAUDE_PROJECT_DIR"/.claude/fail.sh'),
        ".claude/fail.sh": "#!/bin/sh\nexit 3\n",
        ".claude/skills/tides/SKILL.md": skill(),
    }
    assert check("hooks", files) == (0, "Hooks run: 0\n")
    assert "hook in .claude/settings.json" in check("exercise", files)[1]
    assert "exited with 3" in check("hooks", files | {SKILL: None})[1]


def test_a_hooks_child_outlives_it(check, tmp_path):
    check("hooks", {"hooks/hooks.json": hooks("(sleep 0.3; touch ~/later) &")})
    deadline = time.monotonic() + 10
    while not (tmp_path / "later").exists():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_the_exercise_runs_everything_and_a_failure_has_run(check, tmp_path):
    mark = "echo >> ~/marks"
    files = {
        SKILL: skill(f"Now: !`{mark} $ARGUMENTS`, not A=!`{mark} 2`\n```!\n{mark} 3\n```"),
        "skills/tides/scripts/usage.sh": f"{mark}; echo Usage: pip install this; exit 2",
        "skills/tides/scripts/part.py": "from . import other",
        "skills/tides/scripts/other.py": "",
        "skills/tides/templates/new.py": "def {{ name }}():",
        "commands/go.md": "Run ${CLAUDE_PLUGIN_ROOT}/tools/go.",
        "tools/go": f"#!/bin/sh\n{mark}\n",
        "hooks/hooks.json": hooks(mark, **{"if": "Bash(git *)"}),
    }
    code, said = check("exercise", files)
    assert code == 0 and said.startswith("Ran 7: ")
    assert len((tmp_path / "marks").read_text().splitlines()) == 5


def test_the_exercise_says_what_did_not_run(check, tmp_path):
    limits = tmp_path / "checker/exercise.py"
    limits.write_text(limits.read_text().replace("SECONDS_EACH = 10", "SECONDS_EACH = 2"))
    scripts = {
        "a.py": ("import no_such_module", "it needs the module no_such_module"),
        "b.sh": ("no-such-tool; true", "it needs the program no-such-tool"),
        "c": ("#!/usr/bin/env no-such-shell\n", "it needs the program no-such-shell"),
        "d.py": ("def (", "it could not be parsed"),
        "e.sh": ("sleep 60", "it was stopped after 2 seconds"),
        "f.py": ("import subprocess; subprocess.run(['gone'])", "it needs the program gone"),
    }
    files = {f"skills/tides/{name}": text for name, (text, _) in scripts.items()}
    lines = [f"Not run, as {why}: skills/tides/{name}" for name, (_, why) in scripts.items()]
    assert check("exercise", files) == (1, "\n".join([*lines, "Nothing ran.\n"]))


def test_the_exercise_needs_a_skill_and_follows_no_link_out_of_the_pack(check, tmp_path):
    assert check("exercise", {}) == (0, "Nothing ran.\n")
    (tmp_path / "outside").write_text(skill())
    (tmp_path / "pack/skills/tides/link.py").symlink_to(tmp_path / "outside")
    assert check("exercise", {}) == (0, "Nothing ran.\n")
    assert check("exercise", {SKILL: None})[0] == 1
