"""Whose failure it was. In doubt it is ours: only a failure with no reason here fires a gate."""

import re
from collections.abc import Collection, Mapping
from typing import Literal

from reviews.audits.engine.plan import Step
from reviews.evidence.sandbox.box import Execution

Reason = Literal[
    "no_sandbox", "budget", "timeout", "memory_limit", "process_limit", "disk_limit",
    "output_limit", "sandbox", "missing_tool", "blocked_host", "network", "missing_credential",
    "needs_input", "no_git_history", "placeholder", "guessed", "no_command_found",
    "earlier_failure",
]  # fmt: skip

_ENDINGS: Mapping[str, Reason] = {
    "timeout": "timeout",
    "memory": "memory_limit",
    "processes": "process_limit",
    "disk": "disk_limit",
    "output": "output_limit",
    "lost": "sandbox",
}
_SECRET = r"(?:api[ _-]?key|token|credentials?|password|secret(?:_key)?)"
_SIGNS: Mapping[Reason, str] = {
    "memory_limit": r"MemoryError|heap out of memory|Cannot allocate memory",
    "process_limit": r"fork: .*Resource temporarily|can't start new thread|spawn \S*\s?EAGAIN"
    r"|Cannot fork|\[Errno 11\] Resource temporarily",
    "disk_limit": r"No space left on device|ENOSPC",
    "sandbox": r"Read-only file system|EROFS|No permissions to create|user namespaces?\b"
    r"|sudo: |Can not perform a '--user' install|BrowserType\.launch:|/etc/chromium\.d",
    "blocked_host": r"failure in name resolution|Could not resolve host|EAI_AGAIN|ENOTFOUND"
    r"|Network is unreachable|ENETUNREACH|sandbox's allow-list",
    "network": r"CERTIFICATE_VERIFY_FAILED|UNABLE_TO_(GET|VERIFY)|SELF_SIGNED_CERT|ECONNRESET"
    r"|Read timed out|ETIMEDOUT|too many 5\d\d error|npm (error|ERR!) code E(5\d\d|429)",
    "missing_tool": r"requires a different Python|code EBADENGINE|Unsupported engine"
    r"|InterpreterNotFound|no such option: --group|Executable doesn't exist|ensurepip is not"
    r"|\.h: No such file|can't find Rust compiler|executable not found|Connection refused"
    r"|ECONNREFUSED|Cannot connect to the Docker|externally-managed-environment",
    "no_git_history": r"not a git repository|unable to (detect|determine) version",
    "missing_credential": rf"(?i:(?<![\w-])(missing|no|set|provide|requires?)\b.{{0,40}}{_SECRET}\b"
    rf"|{_SECRET}\b.{{0,40}}\b(not set|missing|required|must be set))"
    r"|KeyError: '\w*(KEY|TOKEN|SECRET)'|\bE401\b|ENEEDAUTH|401 (Client Error|Unauthorized)",
    "needs_input": r"EOFError: EOF when reading|not a (tty|terminal)|Inappropriate ioctl",
}
_NOT_FOUND = re.compile(
    r"([\w.-]+): (?:command )?not found|make.*: ([\w./-]+): No such file|spawn (\S+) ENOENT"
    r"|env: .([\w.-]+).: No such file|command '([\w./-]+)' failed: No such file"
    r"|FileNotFoundError: .* directory: '([\w-]+)'"
)
_NO_MODULE = re.compile(r"No module named '?(\w+)|Cannot find (?:module|package) '([^']+)'")
_FRAGMENT = re.compile(
    r"FileNotFoundError|ENOENT|ReferenceError: \w+ is not defined|^SyntaxError", re.M
)

# What went wrong is said at the end. Earlier lines may be warnings that the step got over.
TAIL = 4000


def our_reason(
    step: Step, run: Execution, *, own: Collection[str], after_guess: bool
) -> Reason | None:
    """Why a failed run is not held against the repository, or None if it is.

    `own` names the programs and modules that its install should have provided.
    """
    if reason := hindrance(step.command, run, own):
        return reason
    if step.unfilled or (step.language != "shell" and _FRAGMENT.search(run.output[-TAIL:])):
        return "placeholder"
    return None if step.can_fire and not after_guess else "guessed"


def was_hindered(probe: Execution) -> bool:
    """Whether a probe met something that we did not provide: a tool, an extra, or manual pages."""
    if probe.ending != "exited" or probe.code == 127:
        return True
    asks_for_more = not probe.passed and re.search(r"pip install \S+\[", probe.output)
    return bool(asks_for_more) or probe.output.startswith("man: ")


def hindrance(command: str, run: Execution, own: Collection[str] = ()) -> Reason | None:
    """What a failed run lacked or met that is the sandbox's doing, if anything."""
    if run.ending in _ENDINGS:
        return _ENDINGS[run.ending]
    answers = {contact.answer for contact in run.contacts}
    if "blocked" in answers:
        return "blocked_host"
    if "unreachable" in answers:
        return "network"
    tail = run.output[-TAIL:]
    programs = {"".join(names) for names in _NOT_FOUND.findall(tail)}
    modules = {"".join(names) for names in _NO_MODULE.findall(tail)}
    # A module that only the project's code asks for is a dependency that it failed to declare.
    asked_for = {name for name in modules if name in command}
    if (programs | asked_for) - set(own):
        return "missing_tool"
    return next((reason for reason, sign in _SIGNS.items() if re.search(sign, tail)), None)
