"""Running hooks in the tool's sandbox, and judging what that printed in the clean one."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from .events import event_for, would_run
from .files import ROOT, exists, fault
from .hooks import Declarations, Hook, as_list, project_of
from .running import PROJECT, Outcome, filled_in, places, run

NOT_HERE = 127
BACKGROUND_SECONDS = 10
CANNOT_START = re.compile(r"can't open file|cannot open|Cannot find module '/")
NO_NETWORK = re.compile(r"(?i)curl: \(|urlopen error|fetch failed|proxy|ENOTFOUND|EAI_AGAIN")


def is_true(value: object) -> bool:
    return str(value).lower() in ("true", "yes", "on", "1")


def run_hook(hook: Hook, top: Path, seconds: int | None) -> Outcome:
    """Run a command hook from the copy of the pack at `top`."""

    def moved(path: Path) -> Path:
        return top / path.relative_to(ROOT)

    source = hook.source
    own_project = project_of(source.path)
    folder = project = moved(own_project) if own_project else PROJECT
    variables = places(moved(source.plugin), moved(source.path.parent), project)
    words = [hook.entry["command"], *as_list(hook.entry.get("args") or [])]
    words = [filled_in(str(word), variables) for word in words]
    # Front matter may name a script by a path from its own folder.
    relative = re.search(r"(?<![^\s\"'])[\w.]+/[\w./-]+", " ".join(words))
    if relative and source.path.suffix == ".md":
        homes = [each for each in (source.path.parent, source.plugin) if exists(each / relative[0])]
        folder = moved(homes[0]) if homes else project
    if hook.entry.get("args") is None:
        words = ["pwsh" if hook.entry.get("shell") == "powershell" else "bash", "-c", *words]
    return run(words, folder, variables, json.dumps(event_for(hook, project)), seconds)


def judged(declared: Declarations) -> list[Hook]:
    commands = (hook for hook in declared.hooks if hook.entry["type"] == "command")
    return [hook for hook in commands if hook.source.is_judged]


def must_pass(hook: Hook) -> bool:
    """Otherwise it was given what it is never given in use, and need only start."""
    return would_run(hook) and "${user_config." not in json.dumps(hook.entry)


def print_runs(hooks: list[Hook]) -> None:
    is_cut_off = False
    for hook in hooks:
        # A hook that we had to stop has neither passed nor failed, so the lab's own limit ends it.
        is_waited_for = must_pass(hook) and not is_true(hook.entry.get("async"))
        seconds = None if is_waited_for else BACKGROUND_SECONDS
        outcome = run_hook(hook, Path(os.environ["CHECKOUT"]), seconds)
        if outcome.code and must_pass(hook):
            if program := outcome.missing_program:
                print(f"A {hook.event} hook needs {program}, which this machine lacks.")
                shutil.which(program)  # The lab believes it once its trace shows the search.
                sys.exit(NOT_HERE)
            is_cut_off = is_cut_off or bool(NO_NETWORK.search(outcome.errors))
        print(json.dumps(outcome))
    # After a failure, the lab looks at whether it refused a host.
    sys.exit(is_cut_off)


def as_run(hooks: list[Hook]) -> list[tuple[Hook, Outcome]]:
    """Each hook, with its line of what `print_runs` printed."""
    try:
        return list(zip(hooks, (Outcome(*json.loads(line)) for line in sys.stdin), strict=True))
    except ValueError:
        sys.exit("Not every hook was run.")


def run_hooks() -> None:
    print_runs(judged(Declarations()))


def check_hooks() -> str:
    declared = Declarations()
    for source, what in declared.broken:
        if source.is_judged:
            fault(source.path, what)
    runs = as_run(judged(declared))
    for hook, outcome in runs:
        ending = "was stopped" if outcome.code is None else f"exited with {outcome.code}"
        print(f"{hook.event}: {hook.entry['command'][:100]} {ending}")
        cannot_start = outcome.code in (126, 127) or CANNOT_START.search(outcome.errors)
        if outcome.code and (must_pass(hook) or (cannot_start and not outcome.missing_program)):
            said = " ".join(outcome.errors.split())[-300:]
            fault(hook.source.path, f"a {hook.event} hook failed: {said}")
    return f"Hooks run: {len(runs)}"
