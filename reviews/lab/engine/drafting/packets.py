"""Which packet suits a tool, and how the tool does that packet's verbs."""

import re
import shlex
from collections.abc import Mapping

from reviews.execution.reading.instructions import documented_commands
from reviews.execution.reading.project import Project
from reviews.execution.reading.shell import WORD
from reviews.lab.engine.drafting import mcp
from reviews.lab.engine.drafting.description import self_description
from reviews.lab.engine.drafting.install import is_a_skill_pack
from reviews.lab.engine.formats import Packet
from scoring.findings.tree import Tree

# Tools seldom use a category's own name. One sentence must have all the words of a row.
_SIGNS = {
    "packers": (
        r"\b(pack|concatenat|combin|turn|convert|bundl|flatten|print|dump)",
        r"\b(repo|repositor(y|ies)|codebase|director(y|ies)|folder|project)s?\b",
        r"\b(prompts?|llms?|ai|language model)\b",
    ),
    "secret-scanners": (
        r"\b(scan|detect|find|lint|prevent)",
        r"\b(secrets|credentials?|leaked)\b",
    ),
}
_A_FOLDER = re.compile(
    r"(?i)\.|\./|[./]*path/to/[\w/-]*(dir|directory|folder|repo|project)/?"
    r"|[<\[]?(dir|directory|folder|path)[>\]]?"
)
_TO_STANDARD_OUTPUT = re.compile(r"(?<![\w-])(--stdout|(--output|-o)[ =]-)(?![\w-])")
# A verb that asks for more, such as an exit code, is never sure.
_ONLY_PRINTS = re.compile(r"Print folder \$1 as [\w ]+")


def suggest_packet(tree: Tree, packets: Mapping[str, Packet]) -> str:
    """The name of the one packet that fits what the tool says of itself, or ""."""
    project = Project(tree)
    if mcp.is_an_mcp_server(project):
        return mcp.PACKET if mcp.PACKET in packets else ""
    if is_a_skill_pack(project):
        return "skill-packs" if "skill-packs" in packets else ""
    sentences = re.split(r"[.!?]\s|\n\s*\n", self_description(project).lower())
    fitting = []
    for name, packet in packets.items():
        if name == mcp.PACKET:  # A client speaks of MCP servers too.
            continue
        rows = [[rf"\b{re.escape(each.removesuffix('s'))}s?\b"] for each in packet.categories]
        if name in _SIGNS:
            rows.append(list(_SIGNS[name]))
        if any(_has_all(sentence, row) for sentence in sentences for row in rows):
            fitting.append(name)
    return fitting[0] if len(fitting) == 1 else ""


def draft_verbs(tree: Tree, packet: Packet) -> dict[str, str]:
    """Likely commands for the verbs that take a folder, for an editor to check."""
    project = Project(tree)
    words = _on_a_folder(project)
    if not words:
        return {}
    if option := _TO_STANDARD_OUTPUT.search(project.text(project.readme)):
        words.append(option[0])
    verbs = [name for name, meaning in packet.verbs.items() if "folder $1" in meaning]
    # One command cannot be two different verbs.
    return {verbs[0]: " ".join(words)} if len(verbs) == 1 else {}


def sure_verbs(tree: Tree, packet: Packet) -> dict[str, str]:
    """Those that can be run unchecked. A tool that writes to a file would otherwise miss all."""
    sure = {}
    for name, command in draft_verbs(tree, packet).items():
        is_plain = WORD.findall(command)[1] == '"$1"'
        prints = _TO_STANDARD_OUTPUT.search(command)
        if is_plain and prints and _ONLY_PRINTS.fullmatch(packet.verbs[name]):
            sure[name] = command
    return sure


def _has_all(sentence: str, patterns: list[str]) -> bool:
    return all(re.search(pattern, sentence) for pattern in patterns)


def _on_a_folder(project: Project) -> list[str]:
    """The README's plainest command that is given a folder, with `"$1"` in its place."""
    found = []
    for told in documented_commands(project):
        if told.purpose != "use" or told.block.path != project.readme:
            continue
        words = WORD.findall(" ".join(told.words).removeprefix("npx ").partition(" >")[0])
        program = re.sub(r"(?<=.)@.*", "", words[0]) if words else ""
        at = next((at for at, word in enumerate(words) if _A_FOLDER.fullmatch(word)), 0)
        # Only a subcommand may come before the folder.
        if at and program in project.likely_programs and all(map(str.isalpha, words[1:at])):
            found.append([shlex.quote(program), *words[1:at], '"$1"'])
    return min(found, key=len, default=[])
