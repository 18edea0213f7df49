"""The bash that carries out a step, as if all were typed into one terminal."""

import re
import shlex

from reviews.execution.planning.plan import CONTRIBUTING, SCRATCH, Step
from reviews.execution.reading.project import Project
from reviews.execution.reading.snippets import component
from reviews.execution.sandbox.layout import VIRTUALENV
from reviews.execution.sandbox.registries import PYTHON
from reviews.execution.scripts import prelude

# These tools then use our virtualenv, which saves the `poetry shell` that a reader would type.
_ACTIVATED = f"export VIRTUAL_ENV=${{VIRTUAL_ENV:-{VIRTUALENV}}}\n"
_RENDER = """
;console.log((await import("react-dom/server")).renderToString(<{} />))"""
_PLAY_SESSION = """\
import doctest, sys
scope = {"__name__": "__main__"}
for example in doctest.DocTestParser().get_examples(sys.argv.pop()):
    if example.exc_msg is None:
        exec(compile(example.source, "<example>", "single"), scope)
"""
# This fails unless it gets most of a processor for half a second.
_SPIN = """\
import time
start, used = time.monotonic(), time.process_time()
while time.monotonic() - start < 0.5: pass
raise SystemExit(time.process_time() - used < 0.35)"""
HAS_A_PROCESSOR = shlex.join([str(PYTHON), "-I", "-S", "-c", _SPIN])
TERMINAL = "~/.terminal"


def script_for(step: Step) -> str:
    folder = '"$SCRATCH"' if step.folder == SCRATCH else f'"$CHECKOUT"/{shlex.quote(step.folder)}'
    # Each way through the contributor's journey has a terminal of its own.
    terminal = f"{TERMINAL}-{step.fallback}" if step.phase in CONTRIBUTING else TERMINAL
    script = _prelude(folder, terminal)
    if step.typed:
        script += f"exec <<< {shlex.quote(step.typed)}\n"
    if re.search(r"\b(poetry|pdm|pipenv) ", step.command):
        script += _ACTIVATED
    return script + _command(step)


def probe_script(command: str) -> str:
    """Run a command on the installed project, wherever its own instructions put it."""
    places = '"$CHECKOUT"/.venv/bin:"$CHECKOUT"/venv/bin'
    return _prelude('"$SCRATCH"', TERMINAL) + f"(PATH={places}:$PATH; {command})"


def import_command(project: Project) -> str:
    """A command that loads the installed package and does nothing else."""
    name = project.modules[0]
    if project.is_node:
        return shlex.join(["node", "--input-type=module", "-e", f'await import("{name}")'])
    return shlex.join(["python", "-c", f"import {name}"])


def _command(step: Step) -> str:
    if step.saved_as:
        return f"printf '%s\\n' {shlex.quote(step.command)} > {step.saved_as}"
    match step.language:
        case "shell":
            return step.command
        case "python":
            return shlex.join(["python", "-c", step.command])
        case "pycon":
            return shlex.join(["python", "-c", _PLAY_SESSION, step.command])
        case "javascript":
            is_module = re.search(r"^\s*(import[ {]|export )", step.command, re.MULTILINE)
            kind = "module" if is_module else "commonjs"
            return shlex.join(["node", f"--input-type={kind}", "-e", step.command])
        case "tsx":
            shown = component(step.command)
            code = step.command + (_RENDER.format(shown) if shown else "")
            build = "esbuild --loader=tsx --jsx=automatic --format=esm --log-level=error"
            return f"{build} <<< {shlex.quote(code)} > example.mjs && node example.mjs"


def _prelude(folder: str, terminal: str) -> str:
    """Exported variables are kept in the file `terminal`, which starts as the first one ended."""
    files = dict.fromkeys([TERMINAL, terminal])
    restore = "; ".join(f"[ -f {file} ] && . {file}" for file in files)
    # The file has the PWD of an earlier step.
    return prelude(folder, restore=f"{restore}; cd {folder}", save=f"export -p > {terminal}")
