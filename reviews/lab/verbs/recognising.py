"""What sort of tool a new snapshot holds, and the category whose packet tests that sort."""

from reviews.evidence.tree import FolderTree
from reviews.lab.engine import drafting
from reviews.lab.verbs import packets
from reviews.tool_reviews.extensions import Sort

_IN_WORDS = {"mcp": "an MCP server", "server": "a server", "skills": "a skill pack"}


def sort_of(tree: FolderTree) -> Sort | None:
    if not (sort := drafting.what_it_is(tree)):
        return None
    offered = {name: each.source.packet for name, each in packets.every().items()}
    # A server's packet would be only a guess from its words, which the Lab tab offers instead.
    packet = None if sort == "server" else offered.get(drafting.suggest_packet(tree, offered))
    category = packet.categories[0] if packet and packet.categories else ""
    return Sort(_IN_WORDS[sort], category)
