"""Made-up files for the places that a README calls `path/to/…`, and for its blanks."""

import re
import shlex

from reviews.execution import samples

SAMPLE_PATH = re.compile(r"(?<![\w./-])(?:\.?/)?(path/to/[\w./-]*\w)")


def in_the_fixtures(text: str) -> str:
    """Make each such path relative, since the sandbox's root cannot be written to."""
    return SAMPLE_PATH.sub(r"\1", text)


def sample_for(blank: str) -> str | None:
    """A sample's path for a blank such as `<file>`, or for a file that the README only names."""
    if re.fullmatch(r"[\w./-]+\.\w+", blank):
        kind = blank.rpartition(".")[2]
        return f"path/to/sample.{kind}" if kind in samples.FILES else None
    if re.search(r"(?i)dir|folder|path|project|/$", blank):
        return "path/to/folder"
    return "path/to/sample.txt" if "file" in blank.lower() else None


def setup_for(commands: list[str]) -> str:
    """Bash that puts a sample at each such path in these commands."""
    paths = list(dict.fromkeys(SAMPLE_PATH.findall("\n".join(commands))))
    lines = []
    for path in paths:
        holds_another = any(other.startswith(f"{path}/") for other in paths)
        is_a_file = re.search(r"\.\w+$|file\d*$", path) and not holds_another
        file = path if is_a_file else f"{path}/sample.txt"
        if "/.." not in file and not any(other.startswith(f"{file}/") for other in paths):
            text = samples.FILES.get(file.rpartition(".")[2], samples.FILES["txt"])
            lines.append(f"mkdir -p {file.rpartition('/')[0]} && echo {shlex.quote(text)} > {file}")
    return "\n".join(lines)
