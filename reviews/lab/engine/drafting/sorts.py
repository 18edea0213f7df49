"""What sort of tool a snapshot holds, where that decides how it is tested."""

from typing import Literal

from reviews.execution.reading.instructions import documented_commands
from reviews.execution.reading.project import Project
from reviews.lab.engine.drafting.install import is_a_skill_pack
from reviews.lab.engine.drafting.mcp import is_an_mcp_server
from reviews.lab.engine.drafting.server_signs import ServerSigns
from reviews.lab.engine.drafting.servers import draft_servers
from scoring.findings.tree import Tree


def what_it_is(tree: Tree) -> Literal["mcp", "server", "skills"] | None:
    project = Project(tree)
    if is_an_mcp_server(project):
        return "mcp"
    if is_a_skill_pack(project):
        return "skills"
    told = documented_commands(project)
    signs = ServerSigns(project, told)
    servers, _ = draft_servers(project, told, signs)
    # A tool whose first use is something else only has a server among its features.
    uses = [each for each in told if each.purpose == "use" and not each.block.inline]
    if servers and (signs.is_a_server or all(map(signs.keeps_running, uses[:1]))):
        return "server"
    return None
