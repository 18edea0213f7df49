"""The files that a README tells its reader to create."""

import re
from dataclasses import dataclass

from reviews.execution.reading.blocks import Block
from reviews.execution.reading.project import Project
from reviews.execution.reading.shell import SHELLS, commands, shown_output

MAX_CHARACTERS = 2000

_NAME = r"(?:\./)?((?:\w[\w-]*/)*(?:\.?\w[\w.-]*\.[A-Za-z]\w{0,5}|\.\w+rc|[A-Z]\w+file))"
_IN_A_SENTENCE = re.compile(rf"(?<![\w./~-]){_NAME}(?![\w/(]|\.\w)")
_IN_A_COMMENT = re.compile(rf"(?:#|//) *(?:file(?:name)?: *)?{_NAME}\s*\n")
_SAYS_TO_CREATE = re.compile(r"(?i)\b(create|save|put|write|make|add)\b")


@dataclass(frozen=True)
class ShownFile:
    """One that `is_asked_for` may be read with no command naming it, as settings are."""

    name: str
    text: str
    is_asked_for: bool = False


def shown_in(project: Project, block: Block) -> list[ShownFile]:
    """The files whose content a block shows."""
    if len(block.text) > MAX_CHARACTERS:
        return []
    found = []
    for line, command in commands(block):
        printed = shown_output(block, line)
        if printed and (cat := re.fullmatch(f"cat {_NAME}", command)):
            found.append(ShownFile(cat[1], "\n".join(printed).partition("\n\n#")[0]))
    if found or block.language in SHELLS - {"", "text", "txt"} or block.text.startswith("$ "):
        return found
    sentence = lead_in(project, block)
    is_asked_for = bool(_SAYS_TO_CREATE.search(sentence))
    if titled := _IN_A_COMMENT.match(block.text):
        # JSON has no comments, so there the name is not part of the file.
        return [ShownFile(titled[1], block.text[titled.end() :], is_asked_for)]
    names = set(_IN_A_SENTENCE.findall(re.sub(r"\]\(.*?\)|\S+://\S+", "", sentence)))
    names -= {"e.g", "i.e", "Node.js"}
    # What is to be added to a manifest is only a part of one.
    if len(names) != 1 or names & {"package.json", "pyproject.toml"}:
        return []
    return [ShownFile(names.pop(), block.text, is_asked_for and bool(block.language))]


def lead_in(project: Project, block: Block) -> str:
    """The last sentence before a block."""
    above = project.text(block.path).split("\n")[: block.line - 1][-8:]
    text = re.sub(r"(?m)^\s*(```|~~~|\.\. code).*\s*\Z", "", "\n".join(above)).strip()
    paragraph = text.rpartition("\n\n")[2]
    if re.search(r"```|~~~|^#", paragraph):
        return ""
    return re.split(r"(?<=\.)\s+(?=[A-Z])", paragraph)[-1]
