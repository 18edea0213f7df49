"""What a tool says that it is."""

import re

from reviews.execution.reading.project import Project

OPENING = 600

_MARKUP = re.compile(r"<[^<>]*>|\]\([^()]*\)|!\[[^\[\]]*|(?m:^\[.*\]: .*)")
_SPEAKS_OF_A_NEED = re.compile(
    r"(?i:api[ _-]?(key|token)|access[ _-]token|credentials|oauth|(?<![\w.])\.env\b)"
    r"|\b[A-Z][A-Z0-9_]*_(KEY|TOKEN|SECRET|PASSWORD)\b"
    r"|(?i:\bprerequisites?\b|\b(be|and) running\b|\b(an?|your) (\w+ )?account\b)"
)


def summary(project: Project) -> str:
    """The manifest's description."""
    manifest = project.text(project.package.path) if project.package else ""
    described = re.search(r"""\bdescription["']? *[=:] *\(?\s*["'](.*)["']""", manifest)
    # A wheel has it in a header.
    described = re.match(r"(?s:Metadata-Version: .*?)\nSummary: (.*)", manifest) or described
    return described[1] if described else ""


def self_description(project: Project) -> str:
    """The manifest's description, and the README's first prose."""
    prose = _MARKUP.sub("", project.text(project.readme))
    opening = re.sub(r"\s{3,}", "\n\n", prose)[:OPENING]
    return f"{summary(project)}\n\n{opening}"


def may_need_more(project: Project) -> bool:
    """A correct server may refuse to start without a key, an account or another program."""
    return bool(_SPEAKS_OF_A_NEED.search(project.text(project.readme)))
