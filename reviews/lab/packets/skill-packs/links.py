"""Whether the files that skills point to are in the pack."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from .files import ROOT, exists, fault, folders_above, read
from .front_matter import find_skills

LINK = re.compile(r"\[[^\[\]]*\]\(([\w.%][\w.%/-]*\.[A-Za-z]\w*)(?:#[^)\s]*)?(?: \"[^\"]*\")?\)")
NO_FILE = re.compile(r"path/to/|^www\.|\.(com|org|io|net|dev)(/|$)")
OWN_PATH = re.compile(
    r"(?<![\w./$}~-])(?:\./)?((?:scripts|references|assets)/[\w./-]*\w\.\w+)(?![\w/*{<-])"
)
ROOTED_PATH = re.compile(r"\$\{?CLAUDE_(PLUGIN_ROOT|SKILL_DIR)\}?/([\w./-]*\w\.\w+)(?![\w/*{<-])")
EXAMPLE = re.compile(r"(?i)for example|examples?\W*:|e\.g\.|such as|for instance|\blike\W*$")
TO_MAKE = re.compile(r"(?i)\b(create|generate)s?\b")
# The file is yet to be made, or is the user's.
NOT_SHIPPED = re.compile(
    r"(?i)\b(would|could|optional|(creates?|generates?|writes?|saves?|outputs?)( \S+){0,4}\W*$"
    r"|(if|your|project's|repo's)\W*$)"
)


def lines_of(skill: Path) -> Iterator[tuple[str, bool]]:
    """Each line of prose or of shell, and whether it is shell. Other code is an illustration."""
    fence = language = ""
    for line in read(skill).splitlines():
        mark = re.match(r"\s*(`{3,}|~{3,})\s*([^`\s]*)[^`]*$", line)
        if mark and not fence:
            fence, language = mark.groups()
        elif mark and mark[1].startswith(fence) and not mark[2]:
            fence = ""
        elif not fence or language in ("bash", "sh", "shell", "console", "zsh"):
            yield line, bool(fence)


def named_by(skill: Path) -> Iterator[tuple[str, list[Path], bool]]:
    """Each path, the folders that it may start from, and whether it may be an illustration."""
    teaches = skill.parent != ROOT and re.search(r"\b(skill|plugin|hook)s?\b", skill.parent.name)
    above = list(folders_above(skill))
    is_for_a_clone = re.search(r"(?i)\bclone\b", read(skill))
    lead_in = ""
    for line, is_shell in lines_of(skill):
        if line and not line.startswith("- "):
            lead_in = line if line.endswith(":") else ""
        prose = "" if is_shell else re.sub(r"`[^`]*`", "code", line)
        for link in LINK.finditer(prose):
            if not NO_FILE.search(link[1]):
                yield unquote(link[1]), [skill.parent], bool(EXAMPLE.search(prose[: link.start()]))
        if teaches:  # A skill about writing skills is full of paths that are only illustrations.
            continue
        for path in ROOTED_PATH.finditer(line):
            folders = above if path[1] == "PLUGIN_ROOT" else [skill.parent]
            yield path[2], folders, is_excused(line[: path.start()])
        # Words around a bare path may say that it is the plugin's, or another skill's.
        for path in OWN_PATH.finditer(LINK.sub("link", line)):
            folders = above + [other.parent for other in find_skills()]
            is_elsewhere = is_for_a_clone and not exists(skill.parent / path[1].split("/")[0])
            is_in_doubt = is_elsewhere or (line.startswith("- ") and TO_MAKE.search(lead_in))
            yield path[1], folders, bool(is_in_doubt) or is_excused(path.string[: path.start()])


def is_excused(before: str) -> bool:
    return bool(EXAMPLE.search(before) or NOT_SHIPPED.search(before))


def check_files() -> str:
    found = set()
    for skill in find_skills():
        for path, folders, is_in_doubt in named_by(skill):
            if any(exists(folder / path) for folder in folders):
                found.add((skill, path))
            elif not is_in_doubt:
                fault(skill, f"names {path}, which is not there")
    return f"Named files found: {len(found)}"
