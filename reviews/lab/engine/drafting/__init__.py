"""A first protocol: the install that an audit would plan, and the README's own examples."""

from reviews.evidence.snapshots import Subject
from reviews.execution.reading.instructions import documented_commands
from reviews.execution.reading.project import Project
from reviews.lab.engine import editing
from reviews.lab.engine.drafting.install import draft_install
from reviews.lab.engine.drafting.instructions import draft_instructions
from reviews.lab.engine.drafting.packets import draft_verbs, suggest_packet, sure_verbs
from reviews.lab.engine.drafting.sample_paths import setup_for
from reviews.lab.engine.drafting.sorts import what_it_is
from reviews.lab.engine.formats import Packet
from scoring.findings.tree import Tree

__all__ = ["draft", "draft_verbs", "suggest_packet", "what_it_is"]


def draft(
    tree: Tree, name: str = "", packet: Packet | None = None, subject: Subject | None = None
) -> str:
    """A protocol that names a packet. Given the `packet` itself, it has the verbs that are sure."""
    project = Project(tree)
    told = documented_commands(project)
    install = draft_install(project, told, subject or Subject())
    rows = draft_instructions(project, told, install["steps"])
    text = editing.put("version = 1\n", ["packet"], name or None)
    text = editing.put(text, ["setup"], setup_for([row["run"] for row in rows]) or None)
    text = editing.put(text, ["install"], install)
    text = editing.put(text, ["verbs"], (packet and sure_verbs(tree, packet)) or None)
    return editing.put(text, ["instructions"], [row | {"drafted": True} for row in rows] or None)
