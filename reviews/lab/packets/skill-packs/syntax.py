"""Whether the scripts in skills' folders parse, and can be run as the skills run them."""

import ast
import os
import re
import shutil
import subprocess
import warnings
from pathlib import Path

from .files import fault, is_sample, read, walk
from .front_matter import find_skills
from .links import lines_of

NEWER_PYTHON = re.compile(r"""\b[fFtT][rR]?["']|^\s*type \w|(def|class) \w+\[|except [\w.]+,""")


def complaint(command: list[str], text: bytes) -> str | None:
    done = subprocess.run(command, input=text, capture_output=True)
    lines = done.stderr.decode(errors="replace").splitlines() or ["does not parse"]
    said = next((line for line in lines if re.search(r"(?i)syntax ?error", line)), lines[0])
    return said.removeprefix("bash: ") if done.returncode else None


def syntax_error(path: Path, language: str) -> str | None:
    text = path.read_bytes()
    if language == "sh":
        return complaint(["bash", "-n", "-O", "extglob"], text)
    if language == "js":
        if re.search(rb"</\w*>|/>", text):  # JSX is compiled before it is run.
            return None
        as_script = complaint(["node", "--check", "--input-type=commonjs"], text)
        return as_script and complaint(["node", "--check", "--input-type=module"], text)
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except (SyntaxError, ValueError) as error:
        line = getattr(error, "text", "") or ""
        if not NEWER_PYTHON.search(line) and "f-string" not in str(error):
            return str(error).replace("<unknown>, ", "")
    return None


def check_scripts() -> str:
    languages = {"py": r"\.py$|python", "sh": r"\.(ba)?sh$|[/ ](ba)?sh\b"}
    if shutil.which("node"):
        languages["js"] = r"\.[cm]?js$|node"
    checked = set()
    for skill in find_skills():
        called = set()
        for line, is_shell in lines_of(skill):
            if is_shell and (words := line.strip().removeprefix("$ ").split()):
                called.add(words[0].removeprefix("./"))
        for path in walk(skill.parent):
            with path.open("rb") as file:
                first = file.readline(200).decode(errors="replace")
            sign = first if first.startswith("#!") else path.suffix
            fitting = [name for name, marks in languages.items() if re.search(marks, sign)]
            if not fitting or path in checked or is_sample(path.parent, skill.parent):
                continue
            checked.add(path)
            if error := syntax_error(path, fitting[0]):
                fault(path, error)
            elif str(path.relative_to(skill.parent)) in called and "chmod" not in read(skill):
                if not os.access(path, os.X_OK):
                    fault(path, "is run directly, but is not executable")
                elif first.endswith("\r\n") or (fitting[0] != "sh" and sign != first):
                    fault(path, "is run directly, but has no working #! line")
    return f"Scripts checked: {len(checked)}"
