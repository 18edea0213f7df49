"""Made-up samples, which stand in wherever an example says `path/to/dir` or the like."""

import re
import shlex

from reviews.execution.planning.plan import Substitution
from reviews.execution.sandbox.layout import HOME

FOLDER = f"{HOME}/sample"

# What an example calls a function that the reader is to write.
CALLBACKS = "callback|fetcher|handler|listener"

FILES = {
    "txt": "A made-up sample.",
    "md": "# Sample\n\nA made-up sample.",
    "py": 'print("A made-up sample.")',
    "js": 'console.log("A made-up sample.");',
    "json": '{"name": "sample", "size": 1}',
    "csv": "name,size\nsample,1",
    "yaml": "name: sample",
    "yml": "name: sample",
    "toml": 'name = "sample"',
    "html": "<!doctype html><title>Sample</title><p>A made-up sample.</p>",
}
_A_PLACE = re.compile(
    r"(?i)[\w./~-]*path/to[\w./-]*"
    r"|[<{]?((your|my|input|source)[-_ ]?)?(file(name)?|dir(ectory)?|folder|path|project)[>}/]?"
)

MAKE = " && ".join(
    [f"mkdir -p {FOLDER}"]
    + [f"echo {shlex.quote(text)} > {FOLDER}/sample.{kind}" for kind, text in FILES.items()]
)


def filling(placeholder: str) -> Substitution | None:
    """The sample for a placeholder, if it is for a folder, a function or a file that we have."""
    if re.fullmatch(CALLBACKS, placeholder):
        function = f'async () => "{FILES["txt"]}"'
        return Substitution(kind="placeholder", old=placeholder, new=function)
    if not _A_PLACE.fullmatch(placeholder):
        return None
    is_a_file = re.search(r"(?i)file(name)?\d*\W?$", placeholder)
    ending = re.search(r"\w\.(\w+)$", placeholder)
    kind = ending[1].lower() if ending else "txt" if is_a_file else None
    if kind and kind not in FILES:
        return None
    sample = f"{FOLDER}/sample.{kind}" if kind else FOLDER
    return Substitution(kind="placeholder", old=placeholder, new=sample)
