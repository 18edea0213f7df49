"""Made-up files for the places that a README calls `path/to/…`."""

import re
import shlex

from reviews.execution import samples

SAMPLE_PATH = re.compile(r"(?<![\w./-])(?:\.?/)?(path/to/[\w./-]*\w)")


def in_the_fixtures(text: str) -> str:
    """Make each such path relative, since the sandbox's root cannot be written to."""
    return SAMPLE_PATH.sub(r"\1", text)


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
