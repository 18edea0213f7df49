"""The harmless event that a hook is given."""

import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from .hooks import TOOL_EVENT, Hook
from .running import WORK

TOOLS = ("Bash", "Write", "Edit", "Read", "Glob", "Grep", "WebFetch", "Agent", "Skill")
SESSION_SOURCES = ("startup", "resume", "clear", "compact")


def matches(matcher: str, value: str) -> bool:
    """A matcher is a list of exact names, or else a regular expression with no anchors."""
    if re.fullmatch(r"[\w ,|-]+", matcher):
        return value in re.split(r"[ ,|]+", matcher)
    try:
        return matcher == "*" or bool(re.search(matcher, value))
    except re.error:
        return False


def tool_for(hook: Hook) -> str:
    ruled = str(hook.entry.get("if") or "Bash").partition("(")[0]
    named = re.findall(r"[\w-]+", hook.matcher.replace(".*", "tool"))
    return next((tool for tool in (ruled, *TOOLS, *named) if matches(hook.matcher, tool)), "")


def would_run(hook: Hook) -> bool:
    """Whether Claude Code would run it on the harmless event."""
    if not TOOL_EVENT.fullmatch(hook.event):
        return True
    tool = tool_for(hook)
    ruled, _, pattern = str(hook.entry.get("if") or tool).removesuffix(")").partition("(")
    if not tool or ruled != tool:
        return False
    subject = "ls" if tool == "Bash" else "README.md"
    pattern = re.sub(r"[ :]\*$", "*", pattern).removeprefix("**/")
    return fnmatchcase(subject, pattern or "*")


def event_for(hook: Hook, project: Path) -> dict[str, Any]:
    sources = [source for source in SESSION_SOURCES if matches(hook.matcher, source)]
    return {
        "session_id": "lab",
        "transcript_path": str(WORK / "transcript.jsonl"),
        "cwd": str(project),
        "hook_event_name": hook.event,
        "source": sources[0] if sources else "startup",
        "prompt": "Hello",
        "stop_hook_active": True,
        "tool_name": tool_for(hook) or "Bash",
        "tool_response": {},
        "tool_input": {
            "command": "ls",
            "file_path": str(project / "README.md"),
            "content": "# Harbour\n",
        },
    }
