"""What a pack adds to every conversation."""

import json
from contextlib import suppress

from .events import matches
from .front_matter import find_skills, name_of, text_of
from .hook_runs import as_run, is_true, judged, print_runs
from .hooks import Declarations, Hook

LISTED_CHARACTERS = 1_536
# Claude Code saves a longer output to a file, and passes on its path and a preview.
PASSED_CHARACTERS = 10_000
PREVIEW_CHARACTERS = 2_000


def start_hooks() -> list[Hook]:
    """A hook in front matter is left out, since it waits until its skill or agent is used."""
    hooks = [hook for hook in judged(Declarations()) if hook.source.path.suffix != ".md"]
    return [h for h in hooks if h.event == "SessionStart" and matches(h.matcher, "startup")]


def run_start_hooks() -> None:
    print_runs(start_hooks())


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def passed_on(printed: str) -> str:
    with suppress(ValueError, AttributeError):
        output = json.loads(printed).get("hookSpecificOutput", {})
        printed = str(output.get("additionalContext", ""))
    return printed[:PREVIEW_CHARACTERS] if len(printed) > PASSED_CHARACTERS else printed


def measure_context() -> str:
    listing = {}
    for skill in find_skills():
        if not is_true(text_of(skill, "disable-model-invocation")):
            text = f"{text_of(skill, 'description')} {text_of(skill, 'when_to_use')}"
            listing[name_of(skill)] = text.strip()[:LISTED_CHARACTERS]
    listed = sum(size(name + text) for name, text in listing.items())
    added = sum(size(passed_on(run.printed)) for _, run in as_run(start_hooks()) if run.code == 0)
    print(f"Names and descriptions: {listed:,} bytes\nSession-start hooks: {added:,} bytes")
    return f"Bytes in every conversation: {listed + added:,}"
