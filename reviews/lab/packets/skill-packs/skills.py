#!/usr/bin/env python3
"""Check one thing about the skill pack in ./pack. What is in doubt is not a fault.

`run-hooks` runs the pack's hooks in the tool's sandbox. The checks run in the clean one, and read
what that printed. Both have the standard library alone.
"""

import ast
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

ROOT = Path("pack").resolve()
HERE = Path(__file__).resolve().parent
NOT_HERE = 127  # The lab then looks for the missing program in its trace.

SAMPLES = re.compile(r"_*(tests?|testdata|fixtures?|templates?|examples?|assets|evals?)_*")
ILLUSTRATION = re.compile(
    r"(?i)example|e\.g\.|such as|for instance|\b(like|would|could|if|optional"
    r"|creates?|generates?|writes?|saves?|outputs?|your)\b"
)
LINK = re.compile(r"\]\(([\w.%][\w.%/-]*\.[A-Za-z]\w*)(?:#[^)\s]*)?\)")
OWN_PATH = re.compile(
    r"(?<![\w./$}~-])(?:\./)?((scripts|references|assets)/[\w./-]*\w\.\w+)(?![\w/*{<-])"
)
ROOTED_PATH = re.compile(r"\$\{?CLAUDE_(?:PLUGIN_ROOT|SKILL_DIR)\}?/([\w./-]*\w\.\w+)(?![\w/*{<-])")
NEWER_PYTHON = re.compile(r"""\b[fFtT][rR]?["']|^\s*type \w|(def|class) \w+\[|except [\w.]+,""")
MISSING_PROGRAM = re.compile(
    r"(?m)(?:^|: )([\w.-]+): (?:command )?not found|env: \W?([\w.-]+)\W?: No such"
)

faults: list[str] = []


class Hook(NamedTuple):
    plugin: Path
    source: Path
    event: str
    matcher: str
    entry: dict[str, Any]


def read(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace")


def fault(path: Path, what: str) -> None:
    faults.append(f"{os.path.relpath(path, ROOT)}: {what}")


def walk(top: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(set(folders) - {".git", "node_modules", ".venv"})
        for name in sorted(names):
            if Path(folder, name).is_file():
                yield Path(folder, name)


def is_sample(folder: Path, top: Path = ROOT) -> bool:
    """Whether it is test data or a template. What lies directly in skills/ is neither."""
    parts = folder.relative_to(top).parts
    pairs = zip(("", *parts), parts, strict=False)
    return any(SAMPLES.fullmatch(part) and above != "skills" for above, part in pairs)


def scalar(raw: str) -> str | None:
    """The text of a YAML value, or None if YAML would not read it as text."""
    raw = re.sub(r"\A(\s*#.*\n)+", "", raw).strip()
    if re.match(r"[|>][-+\d]*\s*(#.*)?(\n|$)", raw):
        text = raw.partition("\n")[2]
    elif quoted := re.fullmatch(r'(?s)"((?:[^"\\]|\\.)*)"(\s+#.*)?', raw):
        text = re.sub(r"(?s)\\(u\w{4}|.)", lambda escape: escape[1][0], quoted[1])
    elif quoted := re.fullmatch(r"(?s)'((?:[^']|'{2})*)'(\s+#.*)?", raw):
        text = quoted[1].replace("''", "'")
    else:
        text = re.sub(r"\s#.*", "", raw)
        if re.search(r"""\A(["'\[{@`*%]|- )|:(\s|$)""", text):
            return None
    return " ".join(text.split())


def front_matter(skill: Path) -> dict[str, str | None] | None:
    block = re.match(r"(?s)---[ \t]*\n(.*?\n)---[ \t]*(\n|$)", read(skill))
    entry = r"""(?m)^["']?([\w-]+)["']? *:((?: .*)?\n(?:(?:[ \t].*)?\n)*)"""
    return {key: scalar(raw) for key, raw in re.findall(entry, block[1])} if block else None


def find_skills() -> Iterator[Path]:
    for path in walk(ROOT):
        if path.name != "SKILL.md":
            continue
        folder = path.parent
        # A skill may itself be called "test" or "templates".
        if folder != ROOT and (front_matter(path) or {}).get("name") == folder.name:
            folder = folder.parent
        if not is_sample(folder):
            yield path


def descriptions(skills: list[Path]) -> dict[str, str]:
    """Each skill's description, by name, since a pack may hold a copy of it for each agent."""
    found = {}
    for skill in skills:
        keys = front_matter(skill) or {}
        found[keys.get("name") or skill.parent.name] = keys.get("description") or ""
    return found


def count_skills(skills: list[Path]) -> str:
    names = sorted(descriptions(skills))
    print(", ".join(names))
    return f"Skills: {len(names)}"


def check_front_matter(skills: list[Path]) -> str:
    for skill in skills:
        if (keys := front_matter(skill)) is None:
            fault(skill, "does not start with front matter")
            continue
        for key, most in (("name", 64), ("description", 1024), ("compatibility", 500)):
            if (text := keys.get(key, "")) is None:
                fault(skill, f"its {key} is not valid YAML text, and may need quotes")
            elif len(text) > most:
                fault(skill, f"its {key} has {len(text):,} characters, over the limit of {most:,}")
            elif not text and key != "compatibility":
                fault(skill, f"has no {key}")
        if name := keys.get("name"):
            if name != name.lower() or not all(word.isalnum() for word in name.split("-")):
                fault(skill, f"the name {name!r} is not lower-case words joined by hyphens")
            elif skill.parent != ROOT and name != skill.parent.name:
                fault(skill, f"the name {name!r} is not its folder's")
    return f"Skill files checked: {len(skills)}"


def lines_of(skill: Path) -> Iterator[tuple[str, bool]]:
    """Each line of prose or of shell, and whether it is shell. Other code is an illustration."""
    fence = language = ""
    for line in read(skill).splitlines():
        mark = re.match(r"\s*(`{3,}|~{3,})\s*([^`\s]*)[^`]*$", line)
        if mark and not fence:
            fence, language = mark.groups()
        elif mark and mark[1].startswith(fence) and not mark[2]:
            fence = ""
        elif not fence or language in ("bash", "sh", "shell", "console", "zsh"):
            yield line, bool(fence)


def named_by(skill: Path) -> Iterator[tuple[str, str]]:
    """Its links, and its paths into folders that it has. Other paths may be the user's own."""
    teaches = skill.parent != ROOT and re.search(r"\b(skill|plugin|hook)s?\b", skill.parent.name)
    for line, is_shell in lines_of(skill):
        prose = "" if is_shell else re.sub(r"`[^`]*`", "code", line)
        for link in LINK.findall(prose):
            if not re.search(r"path/to/|^www\.|\.(com|org|io|net|dev)(/|$)", link):
                yield unquote(link), line
        if teaches:  # A skill about writing skills is full of paths that are only illustrations.
            continue
        for path in ROOTED_PATH.findall(line):
            yield path, line
        for path, top in OWN_PATH.findall(line):
            if (skill.parent / top).is_dir():
                yield path, line


def check_files(skills: list[Path]) -> str:
    found = set()
    for skill in skills:
        folders = [folder for folder in skill.parents if folder.is_relative_to(ROOT)]
        folders += [other.parent for other in skills]
        for path, line in named_by(skill):
            # Unlike `Path.exists`, this does not raise for a name that is too long.
            if any(os.path.exists(folder / path) for folder in folders):  # noqa: PTH110
                found.add((skill, path))
            elif not ILLUSTRATION.search(re.sub(r"`[^`]*`|\S*/\S*", "", line)):
                fault(skill, f"names {path}, which is not in the pack")
    return f"Named files found: {len(found)}"


def complaint(command: list[str], text: bytes) -> str | None:
    done = subprocess.run(command, input=text, capture_output=True)
    lines = done.stderr.decode(errors="replace").splitlines() or ["does not parse"]
    said = next((line for line in lines if re.search(r"(?i)syntax ?error", line)), lines[0])
    return said.removeprefix("bash: ") if done.returncode else None


def syntax_error(path: Path, language: str) -> str | None:
    text = path.read_bytes()
    if language == "sh":
        return complaint(["bash", "-n", "-O", "extglob"], text)
    if language == "js":
        if re.search(rb"</\w*>|/>", text):  # JSX is compiled before it is run.
            return None
        as_script = complaint(["node", "--check", "--input-type=commonjs"], text)
        return as_script and complaint(["node", "--check", "--input-type=module"], text)
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except (SyntaxError, ValueError) as error:
        line = getattr(error, "text", "") or ""
        if not NEWER_PYTHON.search(line) and "f-string" not in str(error):
            return str(error).replace("<unknown>, ", "")
    return None


def check_scripts(skills: list[Path]) -> str:
    languages = {"py": r"\.py$|python", "sh": r"\.(ba)?sh$|[/ ](ba)?sh\b"}
    if shutil.which("node"):
        languages["js"] = r"\.[cm]?js$|node"
    checked = set()
    for skill in skills:
        called = set()
        for line, is_shell in lines_of(skill):
            if is_shell and (words := line.strip().removeprefix("$ ").split()):
                called.add(words[0].removeprefix("./"))
        for path in walk(skill.parent):
            with path.open("rb") as file:
                first = file.readline(200).decode(errors="replace")
            sign = first if first.startswith("#!") else path.suffix
            fitting = [name for name, marks in languages.items() if re.search(marks, sign)]
            if not fitting or path in checked or is_sample(path.parent, skill.parent):
                continue
            checked.add(path)
            if error := syntax_error(path, fitting[0]):
                fault(path, error)
            elif str(path.relative_to(skill.parent)) in called and "chmod" not in read(skill):
                if not os.access(path, os.X_OK):
                    fault(path, "is run directly, but is not executable")
                elif first.endswith("\r\n") or (fitting[0] != "sh" and sign != first):
                    fault(path, "is run directly, but has no working #! line")
    return f"Scripts checked: {len(checked)}"


def find_plugins() -> Iterator[Path]:
    """The folder of each Claude Code plugin."""
    marks = {("hooks", "hooks.json"), (".claude-plugin", "plugin.json")}
    for plugin in sorted({path.parent.parent for path in walk(ROOT) if path.parts[-2:] in marks}):
        if plugin.is_relative_to(ROOT) and not is_sample(plugin):
            # Any other hidden folder is another agent's, in a format of its own.
            hidden = {part for part in plugin.relative_to(ROOT).parts if part.startswith(".")}
            if hidden <= {".claude"}:
                yield plugin


def declared_hooks() -> Iterator[Hook]:
    for plugin in find_plugins():
        source = plugin / ".claude-plugin/plugin.json"
        usual = plugin / "hooks/hooks.json"
        try:
            given = json.loads(read(source)).get("hooks", []) if source.exists() else []
            given = given if isinstance(given, list) else [given]
            tables = [(source, each) for each in given if isinstance(each, dict)]
            paths = {plugin / each for each in given if isinstance(each, str)}
            if usual.exists():
                paths.add(usual)
            for source in sorted(paths):
                tables.append((source, json.loads(read(source))))
            for source, table in tables:
                yield from hooks_in(plugin, source, table)
        except (OSError, ValueError, AttributeError, TypeError, KeyError):
            fault(source, "cannot be read as a list of hooks")


def hooks_in(plugin: Path, source: Path, table: dict[str, Any]) -> Iterator[Hook]:
    for event, groups in table.get("hooks", table).items():
        for group in groups if isinstance(groups, list) else ():
            for entry in group.get("hooks", ()):
                if entry.get("type") == "command" and entry["command"]:
                    yield Hook(plugin, source, event, group.get("matcher") or "*", entry)


def run_hook(hook: Hook) -> tuple[int, str, str]:
    """Its exit code, output and errors, on a harmless event in an almost empty project."""
    project = HERE / "project"
    tools = re.findall(r"\w+", hook.matcher) if "Tool" in hook.event else []
    event = {
        "session_id": "lab",
        "transcript_path": str(HERE / "transcript.jsonl"),
        "cwd": str(project),
        "hook_event_name": hook.event,
        "source": "startup",
        "prompt": "Hello",
        "stop_hook_active": True,
        "tool_name": tools[0] if tools else "Bash",
        "tool_response": {},
        "tool_input": {
            "command": "ls",
            "file_path": str(project / "README.md"),
            "content": "# Harbour\n",
        },
    }
    (HERE / "plugin-data").mkdir(exist_ok=True)
    places = {
        "CLAUDE_PLUGIN_ROOT": str(os.environ["CHECKOUT"] / hook.plugin.relative_to(ROOT)),
        "CLAUDE_PROJECT_DIR": str(project),
        "CLAUDE_PLUGIN_DATA": str(HERE / "plugin-data"),
        "CLAUDE_ENV_FILE": str(HERE / "variables"),
    }
    command = hook.entry["command"]
    if hook.entry.get("args"):
        command = shlex.join([command, *hook.entry["args"]])
    for name, place in places.items():
        command = command.replace("${" + name + "}", place)
    # A child that the hook leaves running would hold a pipe open, so these are files.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        process = subprocess.Popen(
            ["bash", "-c", command],
            cwd=project,
            env=os.environ | places,
            stdin=subprocess.PIPE,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
        process.communicate(json.dumps(event).encode())
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        out.seek(0)
        err.seek(0)
        printed = out.read().decode(errors="replace").strip()
        errors = err.read().decode(errors="replace").strip()
    if process.returncode and (missing := MISSING_PROGRAM.search(errors)):
        print(f"A {hook.event} hook needs {missing[1] or missing[2]}, which this machine lacks.")
        sys.exit(NOT_HERE)
    return process.returncode, printed, errors


def run_hooks() -> None:
    for hook in list(declared_hooks()):
        print(json.dumps(run_hook(hook)))


def hooks_as_run() -> list[tuple[Hook, list[Any]]]:
    """Each declared hook, with its line of what `run-hooks` printed."""
    return list(zip(declared_hooks(), map(json.loads, sys.stdin), strict=True))


def check_hooks(skills: list[Path]) -> str:
    hooks = hooks_as_run()
    for hook, (code, _, errors) in hooks:
        print(f"{hook.event}: {hook.entry['command'][:100]} exited with {code}")
        if code:
            fault(hook.source, f"a {hook.event} hook failed: {' '.join(errors.split())[-300:]}")
    return f"Hooks run: {len(hooks)}"


def measure_context(skills: list[Path]) -> str:
    listed = sum(len(f"{name}{text}".encode()) for name, text in descriptions(skills).items())
    added = 0
    for hook, (code, printed, _) in hooks_as_run():
        if hook.event == "SessionStart" and ("*" in hook.matcher or "startup" in hook.matcher):
            with suppress(ValueError, AttributeError):
                output = json.loads(printed).get("hookSpecificOutput", {})
                printed = output.get("additionalContext", "")
            if not code:
                added += len(str(printed).encode(errors="replace"))
    faults.clear()  # Broken hooks add nothing, and have a task of their own.
    print(f"Names and descriptions: {listed:,} bytes\nSession-start hooks: {added:,} bytes")
    return f"Bytes in every conversation: {listed + added:,}"


CHECKS = {
    "count": count_skills,
    "front-matter": check_front_matter,
    "files": check_files,
    "scripts": check_scripts,
    "hooks": check_hooks,
    "context": measure_context,
}

if __name__ == "__main__":
    if sys.argv[1] == "run-hooks":
        run_hooks()
        sys.exit()
    found = list(find_skills())
    if not found:
        sys.exit("It has no SKILL.md, outside tests and templates.")
    summary = CHECKS[sys.argv[1]](found)
    print(*dict.fromkeys(faults), summary, sep="\n")
    sys.exit(bool(faults))
