"""Whether a command failed through no fault of the tool's.

A tool can print anything, so its words only say what to look for. The reason must then be in the
trace, if need be of a second run that is traced more closely.
"""

import re
from collections.abc import Callable
from dataclasses import replace

from reviews.execution.blame import (
    hindrance,
    modules_said_missing,
    needed_a_refused_call,
    programs_said_missing,
)
from reviews.execution.sandbox.network.exchange import BLOCKED
from reviews.lab.engine.judging import NOT_FOUND, CommandResult
from reviews.lab.engine.watch.trace import NO_INPUT, NO_PTRACE, Trace

_OUR_SHELL = r"(?m)^(?:/bin/bash|environment): (?:eval: )?line \d+: "
_NOT_FOUND_BY_OUR_SHELL = re.compile(rf"{_OUR_SHELL}(.*): command not found")
_NOT_READ_BY_OUR_SHELL = re.compile(f"{_OUR_SHELL}(syntax error|unexpected EOF)")
_THE_SINKS_ERROR = re.compile(rf"{BLOCKED}|\b403\b|Forbidden")
# What the trace must show for each reason that a tool's words may suggest.
_ERRORS = {
    "sandbox": "EROFS",
    "disk_limit": "ENOSPC",
    "memory_limit": "ENOMEM",
    "process_limit": "EAGAIN",
    "needs_input": NO_INPUT,
}
_NEED_PRIVILEGES = re.compile(r"sudo|su|bwrap|unshare|docker|podman|chrom(e|ium).*")
_INSTALLERS = re.compile(r"pip[\d.x]*|uvx?|poetry|pdm|hatch|npm|npx|pnpm|yarn|bun|cargo|go")


def seems_unreadable(result: CommandResult) -> bool:
    return bool(_NOT_READ_BY_OUR_SHELL.search(result.run.output))


def examined(
    result: CommandResult, *, has_failed: bool, retrace: Callable[[], Trace]
) -> CommandResult:
    """Return the result with its `slip` and its `hindrance`, if it has either."""
    output = result.run.output
    # A pipe or a substitution may hide a misspelt program from the exit code.
    misspelt = set(_NOT_FOUND_BY_OUR_SHELL.findall(output))
    # The sink's error is an answer like any other, and many clients print it and exit with 0.
    was_blocked = any(contact.answer == "blocked" for contact in result.run.contacts)
    if not (has_failed or misspelt or (was_blocked and _THE_SINKS_ERROR.search(output))):
        return result
    said = hindrance("", result.run)
    trace = result.trace
    is_not_found = result.run.code == NOT_FOUND
    needs_more = said in _ERRORS or (said == "blocked_host" and not result.hosts)
    if misspelt or is_not_found or needs_more or programs_said_missing(output):
        trace = retrace()

    absent = trace.absent_programs
    missing = absent.intersection(re.findall(r"[\w.+-]+", output))
    if is_not_found and not missing:
        missing = absent
    result = replace(result, missing=frozenset(missing))
    if misspelt & absent or (is_not_found and missing):
        return replace(result, slip="missing_tool")
    return replace(result, hindrance=_hindrance(result, trace, said))


def examined_install(result: CommandResult) -> CommandResult:
    """Believe an installer that failed, since only its words say that our machine lacks a thing.

    A tool gains nothing by imitating them: none of its commands is then run at all.
    """
    if result.hindrance or not any(map(_INSTALLERS.fullmatch, result.trace.failed_programs)):
        return result
    return replace(result, hindrance=hindrance("", result.run))


def in_the_clean_sandbox(result: CommandResult, *, lacks_a_module: bool) -> CommandResult:
    """What is missing there is for the protocol's `[clean]` steps to install."""
    if lacks_a_module or result.missing:
        return replace(result, slip="not_in_clean")
    return result


def lacks_a_module(result: CommandResult) -> bool:
    return not result.run.passed and bool(modules_said_missing(result.run.output))


def _hindrance(result: CommandResult, trace: Trace, said: str | None) -> str | None:
    answers = {contact.answer for contact in result.run.contacts}
    if "blocked" in answers or any(process.direct for process in trace.processes.values()):
        return "blocked_host"
    if "unreachable" in answers:
        return "network"
    if result.missing:
        return "missing_tool"
    if needed_a_refused_call(result.run) or NO_PTRACE in trace.errors:
        return "system_call"
    if any(map(_NEED_PRIVILEGES.fullmatch, trace.failed_programs)):
        return "sandbox"
    return said if _ERRORS.get(said or "") in trace.errors else None
