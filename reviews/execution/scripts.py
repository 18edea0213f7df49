"""The bash that carries out a step, as if all were typed into one terminal."""

import re
import shlex

from reviews.execution.planning.plan import CONTRIBUTING, SCRATCH, Step
from reviews.execution.reading.project import Project
from reviews.execution.reading.snippets import component
from reviews.execution.sandbox.layout import VIRTUALENV
from reviews.execution.sandbox.registries import PYTHON

# The same as `python3 -m venv`, which spends five seconds having pip install and compile itself.
_VIRTUALENV = """\
import ensurepip, pathlib, sys, sysconfig, venv, zipfile
home, version = pathlib.Path(sys.argv[1]).absolute(), sysconfig.get_python_version()
venv.create(home, symlinks=True)
folders = [sysconfig.get_config_var("WHEEL_PKG_DIR"), f"{ensurepip.__path__[0]}/_bundled"]
for name in ["pip"] + ["setuptools"] * (sys.version_info < (3, 12)):
    wheels = [w for folder in folders if folder for w in pathlib.Path(folder).glob(f"{name}-*.whl")]
    zipfile.ZipFile(wheels[0]).extractall(home / f"lib/python{version}/site-packages")
for name in ("pip", "pip3", f"pip{version}"):
    (home / "bin" / name).write_text(f'#!/bin/sh\\nexec {home}/bin/python -P -m pip "$@"\\n')
    (home / "bin" / name).chmod(0o755)
"""


def make_virtualenv(folder: str) -> str:
    return shlex.join([str(PYTHON), "-I", "-S", "-c", _VIRTUALENV, folder])


MAKE_VIRTUALENV = make_virtualenv(VIRTUALENV)

# Exported variables, and so an activated virtualenv, last from step to step. Each way through the
# contributor's journey has a terminal of its own, which starts as the user's ended.
_TERMINAL = """\
export PACKAGE=~/package.tgz
for saved in ~/.terminal {0}; do [ -f $saved ] && . $saved; done
trap 'export -p > {0}' EXIT
"""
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


def script_for(step: Step) -> str:
    folder = '"$SCRATCH"' if step.folder == SCRATCH else f'"$CHECKOUT"/{shlex.quote(step.folder)}'
    terminal = f"~/.terminal-{step.fallback}" if step.phase in CONTRIBUTING else "~/.terminal"
    keyboard = f"exec <<< {shlex.quote(step.typed)}\n" if step.typed else ""
    active = _ACTIVATED if re.search(r"\b(poetry|pdm|pipenv) ", step.command) else ""
    return f"{_TERMINAL.format(terminal)}cd {folder} || exit\n{keyboard}{active}{_command(step)}"


def probe_script(command: str) -> str:
    """A look at the installed project, wherever its own instructions put it."""
    places = '"$CHECKOUT"/.venv/bin:"$CHECKOUT"/venv/bin'
    return f'{_TERMINAL.format("~/.terminal")}cd "$SCRATCH"\n(PATH={places}:$PATH; {command})'


def pack_script(project: Project) -> str:
    """Makes `$PACKAGE`. Only a workspace's own manager can name its members' versions."""
    package = project.package
    folder = f'"$CHECKOUT"/{shlex.quote(package.folder if package else ".")}'
    if package and package.private:  # It may be published from the folder that its build fills.
        folder = f'"$(dirname "$(ls {folder}/{{dist/,}}package.json 2>/dev/null | head -1)")"'
    pack = f"npm pack --ignore-scripts {folder}"
    refers = package and re.search(r'"(workspace|catalog):', project.text(package.path))
    if refers and project.node_manager == "pnpm":
        own = f"pnpm --dir {folder} pack --config.ignore-scripts=true --pack-destination ~/p"
        pack = f"( {own} || {pack} )"
    return f"mkdir -p ~/p && cd ~/p && {pack} && mv ./*.tgz ~/package.tgz"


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
