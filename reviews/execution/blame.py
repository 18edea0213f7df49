"""Recognises a failure that the sandbox caused, and the tool did not."""

import re
from collections.abc import Collection, Mapping

from reviews.execution.reasons import Reason
from reviews.execution.sandbox.box import Execution
from reviews.execution.sandbox.syscalls import PROBED

_ENDINGS: Mapping[str, Reason] = {
    "timeout": "timeout",
    "memory": "memory_limit",
    "processes": "process_limit",
    "disk": "disk_limit",
    "output": "output_limit",
    "lost": "sandbox",
}
_SECRET = r"(?:api[ _-]?key|token|credentials?|password|secret(?:_key)?)"
SIGNS: Mapping[Reason, str] = {
    "memory_limit": r"MemoryError|heap out of memory|Cannot allocate memory",
    "process_limit": r"fork: .*Resource temporarily|can't start new thread|spawn \S*\s?EAGAIN"
    r"|Cannot fork|\[Errno 11\] Resource temporarily",
    "disk_limit": r"No space left on device|ENOSPC",
    "sandbox": r"Read-only file system|EROFS|No permissions to create|user namespaces?\b"
    r"|sudo: |lack sys.path precedence|BrowserType\.launch:|/etc/chromium\.d",
    "blocked_host": r"failure in name resolution|Could not resolve host|EAI_AGAIN|ENOTFOUND"
    r"|Network is unreachable|ENETUNREACH|sandbox's allow-list|Name or service not known",
    "network": r"CERTIFICATE_VERIFY_FAILED|UNABLE_TO_(GET|VERIFY)|SELF_SIGNED_CERT|ECONNRESET"
    r"|Read timed out|ETIMEDOUT|too many 5\d\d error|npm (error|ERR!) code E(5\d\d|429)",
    "missing_tool": r"requires a different Python|code EBADENGINE|Unsupported engine"
    r"|InterpreterNotFound|no such option: --group|Executable doesn't exist|ensurepip is not"
    r"|\.h: No such file|can't find Rust compiler|executable not found|Connection refused"
    r"|ECONNREFUSED|Cannot connect to the Docker|externally-managed-environment"
    r"|No interpreter found|could not find python|Requires-Python|is incompatible with.*Python"
    r"|Python version .* not supported|The engine .* is incompatible"
    r"|requires (at least )?(Node|rustc|go )"
    r"|ERR_PNPM_(IGNORED_BUILDS|UNSUPPORTED_ENGINE|LOCKFILE_BREAKING)|EBADDEVENGINES"
    r"|EUNSUPPORTEDPROTOCOL|error while loading shared libraries|pkg-config"
    r"|ERR_OSSL_EVP_UNSUPPORTED|ERR_UNKNOWN_BUILTIN_MODULE|node: bad option|primordials is not"
    # A tool that we provided has crashed.
    r'|File "\S+/\.tools/.*\n(?: .*\n){0,2}(Attribute|Import|Type)Error'
    r"|\[(Attribute|Import)Error\]",
    "no_git_history": r"not a git repository|unable to (detect|determine) version"
    r"|Unable to detect version control|not appear to be a Git project|not in a Git repository"
    r"|requires either an sdist tarball|No names found|fatal: (bad|ambiguous|destination path)",
    "missing_credential": rf"(?i:(?<![\w-])(missing|no|set|provide|requires?)\b.{{0,40}}{_SECRET}\b"
    rf"|{_SECRET}\b.{{0,40}}\b(not set|missing|required|must be set))"
    r"|KeyError: '\w*(KEY|TOKEN|SECRET)'|\bE401\b|ENEEDAUTH|401 (Client Error|Unauthorized)",
    "needs_input": r"EOFError: EOF when reading|not a (tty|terminal)|Inappropriate ioctl|_NO_TTY"
    r"|(?m:^|: )Aborted[!.]",
}
_NOT_FOUND = re.compile(
    r"([\w.-]+): (?:command )?not found|make.*: ([\w./-]+): No such file|spawn (\S+) ENOENT"
    r"|env: .([\w.-]+).: No such file|command '([\w./-]+)' failed: No such file"
    r"|FileNotFoundError: .* directory: '(\w[\w-]*)'|Failed to spawn: `([\w.-]+)`"
)
_NO_MODULE = re.compile(r"No module named '?(\w+)|Cannot find (?:module|package) '([^'./][^']*)'")

# What went wrong is said at the end. Earlier lines may be warnings that the step got over.
TAIL = 4000


def hindrance(command: str, run: Execution, own: Collection[str] = ()) -> Reason | None:
    """Why the sandbox is to blame for a failed run, if it is. `own` names the tool's programs."""
    if run.was_refused:
        return "registry_login"
    if run.ending in _ENDINGS:
        return _ENDINGS[run.ending]
    answers = {contact.answer for contact in run.contacts}
    if "blocked" in answers:
        return "blocked_host"
    if "unreachable" in answers:
        return "network"
    if needed_a_refused_call(run):
        return "system_call"
    tail = run.output[-TAIL:]
    # A module that only the project's code asks for is a dependency that it failed to declare.
    asked_for = {name for name in modules_said_missing(tail) if name in command}
    programs = programs_said_missing(tail)
    # Python reports a missing file in the same words as a program that it could not start.
    if "FileNotFoundError" in tail and "subprocess.py" not in tail:
        programs -= set(command.split()[1:])
    if (programs | asked_for) - set(own):
        return "missing_tool"
    return next((reason for reason, sign in SIGNS.items() if re.search(sign, tail)), None)


def needed_a_refused_call(run: Execution) -> bool:
    """Whether a run that failed may have done so for a system call that the filter refused."""
    if set(run.refused_calls) - PROBED:
        return True
    return bool(run.refused_calls and re.search("EPERM|not permitted", run.output[-TAIL:]))


def programs_said_missing(output: str) -> set[str]:
    return {"".join(names) for names in _NOT_FOUND.findall(output[-TAIL:])}


def modules_said_missing(output: str) -> set[str]:
    return {"".join(names) for names in _NO_MODULE.findall(output[-TAIL:])}
