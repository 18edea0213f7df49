"""Running a piece of the pack, in the tool's sandbox."""

import os
import re
import signal
import subprocess
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

WORK = Path.cwd()
PROJECT = WORK / "project"
MOST_BYTES = 1_000_000
MISSING_PROGRAM = re.compile(
    r"(?m)(?:^|: )([\w.-]+): (?:command )?not found|env: \W?([\w.-]+)\W?: No such"
    r"|/([\w.-]+): bad interpreter|spawn(?:Sync)? ([\w.-]+) ENOENT"
    r"|child_exception_type.*\n.*No such file or directory: '([\w.-]+)'"
    r"|npm \S+ 404 .*?'\S*?([\w.-]+)@"  # Our registry may lack what `npx` asks for.
)


class Outcome(NamedTuple):
    code: int | None
    """`None` if it had to be stopped."""
    printed: str
    errors: str

    @property
    def missing_program(self) -> str | None:
        missing = MISSING_PROGRAM.search(self.errors)
        return "".join(missing.groups("")) if missing else None


def places(plugin: Path, folder: Path, project: Path = PROJECT) -> dict[str, str]:
    """The variables that Claude Code sets, or fills in."""
    (WORK / "plugin-data").mkdir(exist_ok=True)
    return {
        "CLAUDE_PLUGIN_ROOT": str(plugin),
        "CLAUDE_SKILL_DIR": str(folder),
        "CLAUDE_PROJECT_DIR": str(project),
        "CLAUDE_PLUGIN_DATA": str(WORK / "plugin-data"),
        "CLAUDE_ENV_FILE": str(WORK / "variables"),
    }


def filled_in(text: str, variables: dict[str, str]) -> str:
    for name, value in variables.items():
        text = text.replace("${" + name + "}", value)
    return re.sub(r"\$\{user_config\.\w+\}", "example", text)


def run(
    command: list[str], folder: Path, variables: dict[str, str], given: str, seconds: int | None
) -> Outcome:
    """What it leaves running is left for the sandbox to watch."""
    # Such a child would hold a pipe open, so these are files.
    with TemporaryFile() as stdin, TemporaryFile() as out, TemporaryFile() as err:
        stdin.write(given.encode())
        stdin.seek(0)
        # Through a shell, a failure to start has its usual code and words.
        process = subprocess.Popen(
            [
                "bash",
                "-c",
                'exec "$@"',
                "bash",
                *command,
            ],
            cwd=folder,
            env=os.environ | variables,
            stdin=stdin,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
        try:
            code = process.wait(seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            code = None
        texts = [os.pread(file.fileno(), MOST_BYTES, 0) for file in (out, err)]
    return Outcome(code, *(text.decode(errors="replace").strip() for text in texts))
