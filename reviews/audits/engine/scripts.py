"""The bash that carries out a step, as if all were typed into one terminal."""

import re
import shlex

from reviews.audits.engine.plan import SCRATCH, Step
from reviews.audits.engine.project import Project
from reviews.evidence.sandbox.layout import VIRTUALENV

# The same as `python3 -m venv`, which spends five seconds having pip install and compile itself.
_VIRTUALENV = """\
import ensurepip, pathlib, sys, sysconfig, venv, zipfile
home, version = pathlib.Path(sys.argv[1]), sysconfig.get_python_version()
venv.create(home, symlinks=True)
folders = [sysconfig.get_config_var("WHEEL_PKG_DIR"), f"{ensurepip.__path__[0]}/_bundled"]
for name in ["pip"] + ["setuptools"] * (sys.version_info < (3, 12)):
    wheels = [w for folder in folders if folder for w in pathlib.Path(folder).glob(f"{name}-*.whl")]
    zipfile.ZipFile(wheels[0]).extractall(home / f"lib/python{version}/site-packages")
for name in ("pip", "pip3", f"pip{version}"):
    (home / "bin" / name).write_text(f'#!/bin/sh\\nexec {home}/bin/python -P -m pip "$@"\\n')
    (home / "bin" / name).chmod(0o755)
"""
MAKE_VIRTUALENV = shlex.join(["python3", "-I", "-S", "-c", _VIRTUALENV, VIRTUALENV])
PACK = 'mkdir ~/p && cd ~/p && npm pack --ignore-scripts "$CHECKOUT" && mv ./*.tgz ~/package.tgz'

# Exported variables, and so an activated virtualenv, last from step to step.
_TERMINAL = """\
export PACKAGE=~/package.tgz
[ -f ~/.terminal ] && . ~/.terminal
trap 'export -p > ~/.terminal' EXIT
"""
_PLAY_SESSION = """\
import doctest, sys
scope = {"__name__": "__main__"}
for example in doctest.DocTestParser().get_examples(sys.argv.pop()):
    if example.exc_msg is None:
        exec(compile(example.source, "<example>", "single"), scope)
"""


def script_for(step: Step) -> str:
    folder = '"$SCRATCH"' if step.folder == SCRATCH else f'"$CHECKOUT"/{shlex.quote(step.folder)}'
    return f"{_TERMINAL}cd {folder} || exit\n{_command(step)}"


def probe_script(command: str) -> str:
    """A look at the installed project, wherever its own instructions put it."""
    places = '"$CHECKOUT"/.venv/bin:"$CHECKOUT"/venv/bin'
    return f'{_TERMINAL}cd "$SCRATCH"\n(PATH={places}:$PATH; {command})'


def import_command(project: Project) -> str:
    """A command that loads the installed package and does nothing else."""
    name = project.modules[0]
    if project.is_node:
        return shlex.join(["node", "--input-type=module", "-e", f'await import("{name}")'])
    return shlex.join(["python", "-c", f"import {name}"])


def _command(step: Step) -> str:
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
