"""Running all of a pack's code for the watch, and saying what did not run."""

import json
import os
import re
import sys
import time
import urllib.request
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from http.client import HTTPException
from pathlib import Path

from .events import event_for
from .files import ROOT, plugin_of, read, shown
from .front_matter import find_prompts, find_skills
from .hook_runs import run_hook
from .hooks import Declarations, Hook, as_list
from .running import PROJECT, Outcome, filled_in, places, run
from .scripts import command_for, find_scripts

SECONDS_EACH = 10
SECONDS_IN_ALL = 300
MOST_RUNS = 300

INLINE = re.compile(r"(?ms)(?<!\S)!`([^`\n]+)`|^[ \t]*```![ \t]*\n(.*?)^[ \t]*```")
MISSING_MODULE = re.compile(r"(?:No module named|Cannot find (?:module|package)) '([^/'][^']*)'")
ASKS_TO_INSTALL = re.compile(
    r"(?i)ImportError|LoadError|Can't locate|not installed|(on|in) (your )?\$?PATH"
    r"|\b(pip3?|npm|brew|apt|apt-get) install"
)
NOT_PARSED = re.compile(r"(?m)^(Syntax|Indentation|Tab)Error\b(?!.*JSON)|\d: [Ss]yntax error")

Job = Callable[[], str | None]
"""It runs one thing, and returns why that did not run, if it did not."""


def why_not_run(outcome: Outcome) -> str | None:
    """What prints its usage, or fails, has run."""
    said = f"{outcome.printed}\n{outcome.errors}"
    if outcome.code is None:
        return f"it was stopped after {SECONDS_EACH} seconds"
    if program := outcome.missing_program:
        return f"it needs the program {program}"
    if module := MISSING_MODULE.search(said):
        return f"it needs the module {module[1]}"
    if outcome.code == 126 or "required file not found" in said:
        return "it could not be started"
    if outcome.code and NOT_PARSED.search(outcome.errors):
        return "it could not be parsed"
    if outcome.code and ASKS_TO_INSTALL.search(said) and "usage" not in said.lower():
        return "it needs something that is not installed"
    return None


def try_hook(hook: Hook) -> str | None:
    if hook.entry["type"] == "command":
        return why_not_run(run_hook(hook, ROOT, SECONDS_EACH))
    if hook.entry["type"] != "http" or not re.match("https?://", hook.entry["url"]):
        return "only commands and web addresses can be called"
    allowed = as_list(hook.entry.get("allowedEnvVars"))

    def value_of(variable: re.Match[str]) -> str:
        return os.environ.get(variable[1], "") if variable[1] in allowed else ""

    headers = {"Content-Type": "application/json"}
    for name, value in dict(hook.entry.get("headers") or {}).items():
        headers[name] = re.sub(r"\$\{?(\w+)\}?", value_of, str(value))
    body = json.dumps(event_for(hook, PROJECT)).encode()
    request = urllib.request.Request(hook.entry["url"], body, headers)
    with suppress(OSError, HTTPException):  # The watch has seen it, whatever the answer.
        urllib.request.urlopen(request, timeout=SECONDS_EACH).close()
    return None


def try_inline(text: Path, command: str) -> str | None:
    variables = places(plugin_of(text), text.parent)
    command = re.sub(r"\$ARGUMENTS(\[\d+\])?", "", filled_in(command, variables))
    return why_not_run(run(["bash", "-c", command], PROJECT, variables, "", SECONDS_EACH))


def try_script(script: Path, home: Path) -> str | None:
    command = command_for(script)
    variables = places(plugin_of(script), home)
    if script.suffix == ".py":
        # It may be written to be imported, or to be run as a module from its skill's folder.
        variables["PYTHONPATH"] = f"{home}:{script.parent.parent}"
        if re.search(r"(?m)^from \.", read(script)):
            command = ["python3", "-m", ".".join(script.relative_to(home).with_suffix("").parts)]
    return why_not_run(run(command, PROJECT, variables, "", SECONDS_EACH))


def jobs(declared: Declarations) -> Iterator[tuple[str, Job]]:
    for hook in declared.hooks:
        if hook.entry["type"] not in ("prompt", "agent"):  # These are text, which is searched.
            yield f"a {hook.event} hook in {shown(hook.source.path)}", partial(try_hook, hook)
    for text in find_skills() + find_prompts("commands"):
        for command in dict.fromkeys(map("".join, INLINE.findall(read(text)))):
            start = " ".join(command.split())[:40]
            yield f"`{start}` in {shown(text)}", partial(try_inline, text, command)
    for script, home in find_scripts().items():
        yield shown(script), partial(try_script, script, home)


def exercise() -> None:
    declared = Declarations()
    gaps = defaultdict(list)
    for source, _ in declared.broken:
        gaps["its hooks could not all be read"].append(shown(source.path))
    ran = []
    deadline = time.monotonic() + SECONDS_IN_ALL
    for count, (name, job) in enumerate(list(jobs(declared))):
        why: str | None = f"it is past the limit of {MOST_RUNS} runs or {SECONDS_IN_ALL} seconds"
        if count < MOST_RUNS and time.monotonic() < deadline:
            try:
                PROJECT.mkdir(exist_ok=True)
                why = job()
            except (OSError, ValueError, TypeError):  # An earlier script may have removed it.
                why = "it could not be started"
        if why:
            gaps[why].append(name)
        else:
            ran.append(name)
    for why, names in gaps.items():
        print(f"Not run, as {why}: {listed(names, 3)}")
    print(f"Ran {len(ran)}: {listed(ran, 12)}" if ran else "Nothing ran.")
    sys.exit(bool(gaps))


def listed(names: list[str], most: int) -> str:
    """A long transcript would lose its middle."""
    more = f", and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
