"""A README's commands that keep running, as servers, and the requests that it makes of them."""

import posixpath
import re
import shlex
from dataclasses import dataclass, field, replace
from typing import Any

from reviews.execution.planning.plan import MAX_COMMAND
from reviews.execution.reading.blocks import Block
from reviews.execution.reading.instructions import HOST, Instruction
from reviews.execution.reading.project import Project
from reviews.execution.reading.shell import commands
from reviews.lab.engine.drafting import code, files
from reviews.lab.engine.drafting.description import may_need_more, self_description, summary
from reviews.lab.engine.drafting.files import ShownFile
from reviews.lab.engine.drafting.install import in_checkout
from reviews.lab.engine.drafting.instructions import MAX_BLOCKS, OPTIONAL, Row, on_the_snapshot
from reviews.lab.engine.drafting.sample_paths import SAMPLE_PATH, in_the_fixtures, sample_for
from reviews.lab.engine.drafting.server_signs import LOOPBACK, ServerSigns

MAX_SERVERS = 3
MAX_REQUESTS = 5

_PORTS = range(1024, 65536)
_ELSEWHERE = rf"://(?!{LOOPBACK}[:/])|~|\$\{{?HOME|\s/(?!path/to/|dev/|tmp/)|[$<]\(|`"
_CANNOT_BE_SERVED = re.compile(
    rf"{_ELSEWHERE}|\||^(sudo|make)\b|\bnpx |\.pem\b|\s--(ssl|tls|https|http2|cert|daemon|proxy)"
)
_NOT_NEEDED = re.compile(r" +--open(?!\S)| *&\Z")
_IN_THE_HOME = re.compile(r"(?<=\s)~/[\w./-]*")
_REQUEST = re.compile(rf"(?s)(?:curl|wget) .*?(?<!https://){LOOPBACK}:(\d{{4,5}})\b")
_PLAIN_PIPE = re.compile(r"[^|]*(\| *(grep|head|tail|wc|python3? -m json\.tool)\b[^|]*)*")
_UPLOAD = re.compile(r"(?<=[\s='\"]@)[\w./-]+")
_SPEAKS_HTTP = re.compile(r"(?i)http(?!s?://)|\b(web|serve\b|static|rest|api|browser|html|site)")
_FETCH = 'curl -sS --dump-header - --output /dev/null "http://localhost:$PORT/"'
_CONNECT = ': < "/dev/tcp/localhost/$PORT"'


@dataclass
class _Server:
    written: str
    start: str
    port: int | None = None
    is_sure: bool = False
    has_a_made_up_file: bool = False
    is_in_a_sentence: bool = False
    requests: list[Row] = field(default_factory=list)

    def takes(self, port: int) -> bool:
        return self.port in (None, port) and len(self.requests) < MAX_REQUESTS


def draft_servers(
    project: Project, told: list[Instruction], signs: ServerSigns
) -> tuple[dict[str, dict[str, Any]], list[Row]]:
    """The protocol's `servers`, and the instructions that name them."""
    found = _in_the_readme(project, told, signs)
    if not found and signs.is_a_server and project.executables:
        program = shlex.quote(project.executables[0])
        found = [_Server(program, program)]
    chosen = [server for server in found if server.requests][:MAX_SERVERS]
    if found and not chosen:
        first = min(found, key=lambda server: (server.is_in_a_sentence, server.has_a_made_up_file))
        # A README may give the same command twice, and name its port only once.
        twins = [server for server in found if server.start == first.start and server.port]
        chosen = twins[:1] or [first]
        if not chosen[0].port and signs.usual_port in _PORTS:
            first.port = signs.usual_port

    tables: dict[str, dict[str, Any]] = {}
    rows = []
    for number, server in enumerate(chosen, 1):
        name = "main" if number == 1 else f"other-{number - 1}"
        tables[name] = {"start": server.start}
        if server.port:
            tables[name]["port"] = server.port
        if not server.is_sure or may_need_more(project):
            tables[name]["drafted"] = True
        rows += [row | {"server": name} for row in server.requests or [_visit(project, server)]]
    return tables, rows


def _in_the_readme(project: Project, told: list[Instruction], signs: ServerSigns) -> list[_Server]:
    known = {(each.block, each.command): each for each in told if each.purpose == "use"}
    blocks = [b for b in project.blocks if b.path == project.readme and not b.for_contributors]
    shown: dict[str, ShownFile] = {}
    servers = []
    running = None
    for block in sorted(blocks, key=lambda block: block.inline)[:MAX_BLOCKS]:
        shown |= {each.name: each for each in files.shown_in(project, block)}
        for line, command in commands(block):
            use = known.get((block, command))
            if use and signs.keeps_running(use):
                running = _server_for(project, use, shown, signs)
                if running:
                    servers.append(running)
            elif running and not block.inline:
                _add_request(running, command, line, block)
    return servers


def _server_for(
    project: Project, told: Instruction, shown: dict[str, ShownFile], signs: ServerSigns
) -> _Server | None:
    written = on_the_snapshot(project, _NOT_NEEDED.sub("", told.command))
    # The home folder has the decoys, and must not be served.
    without_home = _IN_THE_HOME.sub(lambda path: sample_for(path[0]) or "path/to/folder", written)
    own = replace(told, command=OPTIONAL.sub("", without_home))
    if not own.words or _CANNOT_BE_SERVED.search(own.command):
        return None
    port = signs.port_in(own.command) or signs.port_named_after(told)
    if (port and port not in _PORTS) or any(map(HOST.fullmatch, own.words)):
        return None

    command = in_the_fixtures(own.command)
    read = [word.removeprefix("./") for word in own.files if not SAMPLE_PATH.match(word)]
    missing = [word for word in read if word not in shown]
    in_the_tree = [word for word in missing if project.exists(posixpath.join(told.folder, word))]
    blanks = [word for word in own.placeholders if not SAMPLE_PATH.match(word)]
    for blank in dict.fromkeys(blanks + [word for word in missing if word not in in_the_tree]):
        if not (sample := sample_for(blank)):
            return None
        command = command.replace(blank, sample)
    # Any folder can be served, but a made-up file is seldom what a server wants.
    has_a_made_up_file = "path/to/sample." in command

    if in_the_tree or re.match(r"(npm|yarn|pnpm|bun|cargo|go) |\./", command):
        command = f"cd {in_checkout(told.folder)} && {command}"
    for file in shown.values():
        if file.is_asked_for or file.name in read:
            folder = posixpath.dirname(file.name)
            write = f"mkdir -p {folder} && cat > {file.name}" if folder else f"cat > {file.name}"
            command = f"{code.with_input(write, file.text)}\n{command}"
    if len(command) > MAX_COMMAND:
        return None
    # Any argument may name a folder or a setting that only the reader has.
    is_plain = all(re.fullmatch(r"-.*|[\d.:]+|serve|server|localhost", w) for w in own.words[1:])
    is_sure = bool(port) and is_plain and command == written
    return _Server(
        _on_one_line(own.command), command, port, is_sure, has_a_made_up_file, told.block.inline
    )


def _add_request(server: _Server, command: str, line: int, block: Block) -> None:
    asked = _REQUEST.match(command)
    if not asked or int(asked[1]) not in _PORTS or not server.takes(int(asked[1])):
        return
    # JSON's brackets are no blanks, and its addresses are not asked for.
    without_data = re.sub(r"'[{\[][^']*'", "''", command)
    if re.search(_ELSEWHERE, without_data) or not _PLAIN_PIPE.fullmatch(without_data):
        return
    if Instruction(without_data, "use", ".", line, block).placeholders:
        return
    run = command
    for upload in _UPLOAD.findall(without_data):
        if not (sample := sample_for(upload)):
            return
        run = run.replace(f"@{upload}", f"@{sample}")
    row = {"text": f"Run {_on_one_line(command)}"[:200], "run": run}
    if row not in server.requests and len(run) <= MAX_COMMAND:
        server.port = int(asked[1])
        server.requests.append(row)


def _visit(project: Project, server: _Server) -> Row:
    """The least that shows a server to work. Any answer will do, as it may have no page at `/`."""
    has_an_address = re.search(f"http://{LOOPBACK}", project.text(project.readme))
    described = f"{server.written} {summary(project) or self_description(project)}"
    if has_an_address or _SPEAKS_HTTP.search(described):
        return {"text": f"Start {server.written[:150]}, and ask it for a page", "run": _FETCH}
    return {"text": f"Start {server.written[:150]}, and connect to it", "run": _CONNECT}


def _on_one_line(command: str) -> str:
    return " ".join(command.replace("\\\n", " ").split())
