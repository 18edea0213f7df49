"""Looking at what was installed: which programs it has, and how they answer."""

import re
import shlex
from collections.abc import Callable

from reviews.audits.engine.excuses import was_hindered
from reviews.audits.engine.scripts import import_command
from reviews.execution.reading.project import Project
from reviews.execution.sandbox.box import Execution

UNKNOWN_OPTION = "--no-such-option"

_ASK_PYTHON = """\
import importlib.metadata, sys
files = importlib.metadata.files(sys.argv[1])
print(*sorted(file.name for file in files if file.parent.name == "bin" and ".." in file.parts))
"""

Ask = Callable[[str], Execution]


def installed_programs(project: Project, ask: Ask) -> list[str]:
    """What a Python package says that it installed, the likeliest main program first."""
    package = project.package
    if not (package and package.ecosystem == "python"):
        return []
    run = ask(shlex.join(["python", "-c", _ASK_PYTHON, package.name]))
    names = re.findall(r"\w[\w.-]{0,99}", run.output) if run.passed else []
    return sorted(names[:100], key=lambda name: name != package.name)


def try_out(project: Project, programs: list[str], ask: Ask) -> dict[str, Execution]:
    """Import the package and call its main program. A run that we hindered is left out."""
    commands = {"import": import_command(project)} if project.modules else {}
    if known := project.executables or programs:
        program = shlex.quote(known[0])
        options = {"help": "--help", "version": "--version", "misuse": UNKNOWN_OPTION}
        commands |= {name: f"{program} {option}" for name, option in options.items()}
    runs = {name: ask(command) for name, command in commands.items()}
    return {name: run for name, run in runs.items() if not was_hindered(run)}
