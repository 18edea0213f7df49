"""Whose failure it was. In doubt it is ours: only a failure with no reason here fires a gate."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from reviews.execution.planning.plan import CONTRIBUTING, SCRATCH, Step
from reviews.execution.reading.project import Project
from reviews.execution.reasons import Reason
from reviews.execution.sandbox.box import Execution
from reviews.execution.sandbox.registries import PYTHON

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
    r"|No names found|fatal: (bad|ambiguous|destination path)",
    "missing_credential": rf"(?i:(?<![\w-])(missing|no|set|provide|requires?)\b.{{0,40}}{_SECRET}\b"
    rf"|{_SECRET}\b.{{0,40}}\b(not set|missing|required|must be set))"
    r"|KeyError: '\w*(KEY|TOKEN|SECRET)'|\bE401\b|ENEEDAUTH|401 (Client Error|Unauthorized)",
    "needs_input": r"EOFError: EOF when reading|not a (tty|terminal)|Inappropriate ioctl|_NO_TTY"
    r"|(?m:^|: )Aborted[!.]",
}
_NOT_FOUND = re.compile(
    r"([\w.-]+): (?:command )?not found|make.*: ([\w./-]+): No such file|spawn (\S+) ENOENT"
    r"|env: .([\w.-]+).: No such file|command '([\w./-]+)' failed: No such file"
    r"|FileNotFoundError: .* directory: '([\w-]+)'|Failed to spawn: `([\w.-]+)`"
)
_NO_MODULE = re.compile(r"No module named '?(\w+)|Cannot find (?:module|package) '([^'./][^']*)'")
_FRAGMENT = re.compile(
    r"FileNotFoundError|ENOENT|(Reference|Name)Error: .* is not defined|^SyntaxError"
    r"|find module '[./]|(?i:missing (required )?(argument|option|command)"
    r"|arguments are required|^usage:)",
    re.MULTILINE,
)
_NO_SUCH_FILE = r"(?im)^(?=.*(no such file|not exist|not found|ENOENT|cannot (find|open|read))).*"
# A mirror may lack what a lock file names, or be told apart from the registry that it names.
_NOT_IN_OUR_REGISTRY = re.compile(
    r"ERR_PNPM_(FETCH_40|NO_MATCHING|NO_MATURE|MINIMUM_RELEASE|TRUST|TARBALL)"
    r"|code (E404|E403|ETARGET)"
    r"|40[34] (Not Found|Forbidden)|No matching distribution"
    r"|uv\.lock` needs to be updated|was not found in the package registry"
)
_NO_BROWSER = re.compile(
    r"(CHROME|FIREFOX)\w*_BIN|Could not find (Chrom|Firefox|browser)|playwright install"
    r"|(Cannot start|Failed to launch) (the )?(Chrom|Firefox|Phantom|browser)|\$DISPLAY|Xvfb"
)
_NOT_SET_UP = re.compile(
    r"(?:activate|venv/bin/\S+): No such|can't open \S*activate|cannot open \S*activate"
    r"|ModuleNotFoundError|fixture '\w+' not found|unrecognized arguments|Unknown config option"
    r"|async def functions are not natively|Unknown pytest\.mark|not found in `markers`"
)
_NO_TESTS = re.compile(
    r"(?i)no tests (ran|found|were)|Ran 0 tests|ENOENT|no such file|not found"
    r"|not importable|find module"
)

# What went wrong is said at the end. Earlier lines may be warnings that the step got over.
TAIL = 4000


@dataclass(frozen=True)
class Doubts:
    """What else we know of a step's circumstances."""

    runs_a_snippet: bool = False
    set_up_is_inferred: bool = False
    lacks_files: bool = False
    may_lack_tests: bool = False
    on_another_python: bool = False


def doubts_about(step: Step, relied_on: Sequence[Step], project: Project) -> Doubts:
    # uv would have downloaded the Python that this file names.
    pinned = re.match(r"\d+\.\d+", project.text(".python-version"))
    uses_uv = any(re.search(r"\buv (run|sync|venv)", each.command) for each in (*relied_on, step))
    return Doubts(
        runs_a_snippet=any(other.saved_as for other in relied_on),
        set_up_is_inferred=any(other.is_inferred_set_up for other in relied_on),
        lacks_files=any(not path.startswith(".") for path in project.lacks),
        may_lack_tests=step.phase == "test" and not (project.cloned or project.test_file),
        on_another_python=bool(uses_uv and pinned and f"python{pinned[0]}" != PYTHON.name),
    )


def our_reason(
    step: Step,
    run: Execution,
    *,
    own: Collection[str],
    after_guess: bool,
    doubts: Doubts | None = None,
) -> Reason | None:
    """Why a failed run is not held against the repository, or None if it is.

    `own` names the programs and modules that its install should have provided.
    """
    doubts, tail = doubts or Doubts(), run.output[-TAIL:]
    if reason := hindrance(step.command, run, own):
        return reason
    if doubts.lacks_files or (doubts.may_lack_tests and _NO_TESTS.search(tail)):
        return "missing_files"
    if doubts.on_another_python:
        return "missing_tool"
    if step.phase in CONTRIBUTING:
        # A test suite reports each failure as it goes, and only counts them at its end.
        if re.search(_SIGNS["blocked_host"], run.output):
            return "blocked_host"
        if _NO_BROWSER.search(run.output):
            return "missing_tool"
        if doubts.set_up_is_inferred and _NOT_SET_UP.search(run.output):
            return "guessed"
    if (step.phase in CONTRIBUTING or step.guessed) and _NOT_IN_OUR_REGISTRY.search(tail):
        return "missing_package"
    if step.unfilled or (step.phase == "first_value" and _lacks_its_input(step, tail)):
        return "placeholder"
    is_code = step.language != "shell" or doubts.runs_a_snippet
    if is_code and _FRAGMENT.search(tail):
        return "fragment"
    if step.can_fire and not (after_guess or step.is_inferred_set_up):
        return None
    return (
        "fragment"
        if step.phase == "first_value" and step.caveat and not step.guessed
        else "guessed"
    )


def _lacks_its_input(step: Step, tail: str) -> bool:
    """Whether a command could not find something that it names, which the reader was to bring."""
    arguments = [word.strip("\"'") for word in step.command.split()[1:] if step.language == "shell"]
    complaints = "\n".join(found[0] for found in re.finditer(_NO_SUCH_FILE, tail))
    named = (
        re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", complaints)
        for word in arguments
        if len(word) > 2
    )
    return step.folder == SCRATCH and any(named)


def was_hindered(probe: Execution) -> bool:
    """Whether a probe met something that we did not provide: a tool, an extra, or manual pages."""
    if probe.ending != "exited" or probe.code == 127 or probe.was_refused:
        return True
    asks_for_more = not probe.passed and re.search(r"pip install \S+\[", probe.output)
    return bool(asks_for_more) or probe.output.startswith("man: ")


def hindrance(command: str, run: Execution, own: Collection[str] = ()) -> Reason | None:
    """What a failed run lacked or met that is the sandbox's doing, if anything."""
    if run.was_refused:
        return "registry_login"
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
