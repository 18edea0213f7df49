"""Every script of a pack, and the command that runs it."""

import re
import shutil
from pathlib import Path

from .files import exists, is_sample, plugin_of, read, walk
from .front_matter import find_prompts, find_skills

INTERPRETERS = {
    ".py": "python3", ".sh": "bash", ".bash": "bash", ".js": "node", ".cjs": "node", ".mjs": "node",
    ".zsh": "zsh", ".rb": "ruby", ".pl": "perl", ".php": "php", ".ps1": "pwsh",
}  # fmt: skip
# Outside scripts/ and bin/, such a file is most often there to be read.
OTHER_INTERPRETERS = {".ts": "tsx", ".mts": "tsx", ".lua": "lua", ".r": "Rscript", ".bat": "cmd"}
IN_THE_PLUGIN = re.compile(r"\$\{?CLAUDE_PLUGIN_ROOT\}?\"?/([\w./-]*\w)")


def command_for(script: Path) -> list[str]:
    """Empty if it is no script."""
    with script.open("rb") as file:
        first = file.readline(200).decode(errors="replace")
    if first.startswith("\x7fELF"):
        return [str(script)]
    suffix = script.suffix.lower()
    usual = INTERPRETERS.get(suffix)
    if {"scripts", "bin"} & set(script.parts[-3:]):
        usual = usual or OTHER_INTERPRETERS.get(suffix)
    if named := re.match(r"#! ?(?:/\S*/env +(?:-S +)?|/\S*/)(\w.*)", first):
        words = named[1].split()
        if shutil.which(words[0]) or not usual:
            return [*words, str(script)]
    return [usual, str(script)] if usual else []


def find_scripts() -> dict[Path, Path]:
    """Each script, with the folder of its skill or its plugin."""
    found = {}
    texts = find_prompts("commands") + find_prompts("agents")
    for skill in find_skills():
        documents = [path for path in walk(skill.parent) if path.suffix == ".md"]
        texts += documents
        words = "\n".join(map(read, documents))
        for path in walk(skill.parent):
            if not is_sample(path.parent, skill.parent) or path.name in words:
                found[path] = skill.parent
    for text in texts:
        for name in IN_THE_PLUGIN.findall(read(text)):
            if exists(path := plugin_of(text) / name) and path.is_file():
                found.setdefault(path.resolve(), plugin_of(text))
    return {path: home for path, home in found.items() if command_for(path)}
