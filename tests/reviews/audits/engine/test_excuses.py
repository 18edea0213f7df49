import pytest

from reviews.audits.engine.excuses import Doubts, doubts_about, our_reason, was_hindered
from reviews.audits.engine.project import AuditedProject
from reviews.evidence.tree import FolderTree
from reviews.execution.planning.plan import Quote, Step
from reviews.execution.planning.steps import from_manifest
from reviews.execution.sandbox.box import Execution
from tests.support.cases import write_files

COMMAND = "python -m pytest"
STEP = Step(phase="test", command=COMMAND, quote=Quote(path="README.md", line=1, text=COMMAND))


@pytest.mark.parametrize(
    ("output", "reason"),
    [
        ("AssertionError: 1 != 2", None),
        ("SyntaxError: Unexpected token '}'", None),
        ("bash: line 4: greet: command not found", None),
        ("ModuleNotFoundError: No module named 'undeclared'", None),
        ("python: No module named pytest", "missing_tool"),
        ("sh: 1: docker: not found", "missing_tool"),
        ("ERROR: Package 'greeter' requires a different Python: 3.11", "missing_tool"),
        ('File "/home/.tools/tox/run.py", line 1\n    import x\nImportError: x', "missing_tool"),
        ("code: 'ERR_OSSL_EVP_UNSUPPORTED'", "missing_tool"),
        ("KeyError: 'SERVICE_API_KEY'", "missing_credential"),
        ("Error: the API key is required", "missing_credential"),
        ("BrowserType.launch: closed: --no-first-run --password-store=basic", "sandbox"),
        ("getaddrinfo EAI_AGAIN example.org", "blocked_host"),
        ("FATAL ERROR: JavaScript heap out of memory", "memory_limit"),
        ("BlockingIOError: [Errno 11] Resource temporarily unavailable", "process_limit"),
        ("EOFError: EOF when reading a line", "needs_input"),
        ("fatal: not a git repository", "no_git_history"),
    ],
)
def test_whose_failure(output, reason):
    run = Execution("exited", 1, 0.1, output, ())
    assert our_reason(STEP, run, own=["greet"], after_guess=False) == reason


@pytest.mark.parametrize(
    ("code", "output", "hindered"),
    [
        (2, "error: unrecognized arguments", False),
        (127, "greet: command not found", True),
        (1, 'Execution pip install "greeter[cli]" first', True),
    ],
)
def test_a_probe_that_lacked_something_is_not_evidence(code, output, hindered):
    assert was_hindered(Execution("exited", code, 0.1, output, ())) == hindered


def test_a_failure_after_a_guess_is_ours():
    assert (
        our_reason(STEP, Execution("exited", 1, 0.1, "", ()), own=[], after_guess=True) == "guessed"
    )


def test_a_step_that_we_stopped_is_ours():
    run = Execution("memory", None, 0.1, "", ())
    assert our_reason(STEP, run, own=[], after_guess=False) == "memory_limit"


@pytest.mark.parametrize(
    ("output", "doubts", "reason"),
    [
        ("ERR_PNPM_FETCH_404 GET /dep.tgz", Doubts(), "missing_package"),
        ("fixture 'mocker' not found", Doubts(), None),
        ("fixture 'mocker' not found", Doubts(set_up_is_inferred=True), "guessed"),
        ('Please, set "CHROME_BIN" env variable.', Doubts(), "missing_tool"),
        ("AssertionError", Doubts(lacks_files=True), "missing_files"),
        ("Name or service not known" + " and more" * 999, Doubts(), "blocked_host"),
    ],
)
def test_what_else_is_known_decides(output, doubts, reason):
    run = Execution("exited", 1, 0.1, output, ())
    assert our_reason(STEP, run, own=[], after_guess=False, doubts=doubts) == reason


@pytest.mark.parametrize(("command", "reason"), [("pnpm install", "guessed"), ("pnpm build", None)])
def test_a_set_up_that_we_inferred_cannot_fire(command, reason):
    step = from_manifest("build", command, Quote(path="package.json", line=1, text='"entry"'))
    run = Execution("exited", 1, 0.1, "It went wrong.", ())
    assert our_reason(step, run, own=[], after_guess=False) == reason


@pytest.mark.parametrize(("command", "doubted"), [("uv run pytest", True), ("pytest", False)])
def test_uv_would_have_used_the_python_that_the_project_pins(tmp_path, command, doubted):
    project = AuditedProject(FolderTree(write_files(tmp_path, {".python-version": "3.99\n"})))
    step = Step(phase="test", command=command)
    assert doubts_about(step, [], project).on_another_python == doubted
