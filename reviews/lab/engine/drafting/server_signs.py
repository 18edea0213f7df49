"""Which of a README's commands keep running and open a port, as far as reading can tell."""

import re
from functools import cached_property

from reviews.execution.reading.instructions import Instruction
from reviews.execution.reading.project import Project
from reviews.lab.engine.drafting.description import self_description, summary

MAX_SOURCES = 200
LINES_AFTER = 8

LOOPBACK = r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\])"
_PORT_OF_AN_ADDRESS = re.compile(rf"{LOOPBACK}:(\d{{2,5}})\b|(?i:\bport) `?(\d{{4,5}})\b")
_PORT_OPTION = re.compile(
    rf"(?:\s--port[ =]|\bPORT=|\s(?:-[pl]|--listen|--bind)[ =](?:{LOOPBACK}?:)?)(\d{{2,5}})(?!\S)"
)
_SERVES = re.compile(
    r"\s(--)?(serve|(run)?server|listen)(?!\S)|^(uvicorn|streamlit run|flask\b.* run)\b"
    r"|^(python[\d.]*|node) \S*server\.\w+"
)
_MAY_SERVE = re.compile(r"\s(start|dev|--port\S*|--host\S*|--bind\S*|-p \d{4,5})(?!\S)")
_ENDS = re.compile(
    r"\s(--help|-h|--version|-V)\Z|^\S+ (help|version|init|new|create|build|generate|list|check"
    r"|validate|config|install|stop|status)(?!\S)"
)
_SAYS_IT_LISTENS = re.compile(
    r"(?is)\b(listen(s|ing)?|serv(es|ed|ing)|running|started|starts|available|visit|open|browse"
    rf"|go to|navigate)\b.{{0,80}}?({LOOPBACK}:\d|\bport `?\d)"
)
_CALLS_ITSELF_ONE = re.compile(r"(?i)(?<!sql )(?<!language )server\b|\bserv(es?|ing)\b(?! as)")
_IS_SOMETHING_ELSE = re.compile(r"(?i)\bclient\b|\b(to|from|against) (an?|any|your) (\w+ )?server")
_WAITS = re.compile(
    r"(?i)\b(watch(es|er|ing)?|monitor(s|ing)?|daemon|tunnels?|webhooks?|prox(y|ies))\b"
)
_LISTENS = re.compile(
    r"\.listen\(|\bcreateServer\(|serve_forever\(|uvicorn\.run\(|\brun_app\(|\bapp\.run\(|\(Flask\)"
)


class ServerSigns:
    def __init__(self, project: Project, told: list[Instruction]) -> None:
        self._project = project
        self._uses = [each for each in told if each.purpose == "use"]
        self._lines: dict[str, list[str]] = {}

    @cached_property
    def is_a_server(self) -> bool:
        """Whether serving is what its program does when it is told nothing else."""
        project = self._project
        readme = project.text(project.readme)
        name = project.package.name if project.package else ""
        prose = self_description(project).partition("```")[0]
        opening = f"{name} {prose[:300]}"
        if _CALLS_ITSELF_ONE.search(opening) and not _IS_SOMETHING_ELSE.search(opening):
            return bool(re.search(rf"(?i)\bport\b|{LOOPBACK}", readme)) or self._has_listening_code
        has_a_command_for_it = any(_SERVES.search(" ".join(each.words)) for each in self._uses)
        names_a_port = re.search(rf"{LOOPBACK}:\d|--port\b", readme)
        return bool(names_a_port) and not has_a_command_for_it and self._has_listening_code

    def keeps_running(self, told: Instruction) -> bool:
        """When in doubt it does: a server run as a plain command would run out of time."""
        command = " ".join(told.words)
        if _ENDS.search(command):
            return False
        if self.is_a_server or _SERVES.search(command) or self._is_said_to_listen(told):
            return True
        may_serve = len(told.words) == 1 or _MAY_SERVE.search(command)
        return bool(may_serve) and self._has_listening_code

    def waits_for_events(self, told: Instruction) -> bool:
        """Whether it keeps running with no port to ask, as a watcher or a relay does."""
        return self.is_a_watcher and not _ENDS.search(" ".join(told.words))

    def _is_said_to_listen(self, told: Instruction) -> bool:
        return bool(_SAYS_IT_LISTENS.search(self._text_after(told)))

    def port_in(self, command: str) -> int | None:
        found = _PORT_OPTION.search(command)
        return int(found[1]) if found else None

    def port_named_after(self, told: Instruction) -> int | None:
        found = _PORT_OF_AN_ADDRESS.search(self._text_after(told))
        return int(found[1] or found[2]) if found else None

    @property
    def usual_port(self) -> int | None:
        """The one port of the README's addresses, unless an example chooses it."""
        readme = self._project.text(self._project.readme)
        ports = set(map(int, re.findall(rf"http://{LOOPBACK}:(\d{{4,5}})\b", readme)))
        chosen = {self.port_in(each.command) for each in self._uses}
        return ports.pop() if len(ports) == 1 and not ports & chosen else None

    def _text_after(self, told: Instruction) -> str:
        """What it is shown to print, and the prose up to the next example or heading."""
        block = told.block
        if block.path not in self._lines:
            self._lines[block.path] = self._project.text(block.path).split("\n")
        end = told.line + LINES_AFTER
        later = [each.line for each in self._uses if each.block == block and each.line > told.line]
        if later:
            end = min(end, later[0] - 1)
        text = "\n".join(self._lines[block.path][told.line - 1 : end])
        # The first fence closes its own block.
        return "".join(re.split(r"```", re.split(r"\n#{2,6} ", text)[0])[:2])[:2000]

    @cached_property
    def is_a_watcher(self) -> bool:
        return bool(_WAITS.search(summary(self._project)))

    @cached_property
    def _has_listening_code(self) -> bool:
        project = self._project
        # A published package has its code where a repository has only what is built.
        built = project.find_all(r"(dist|build|bin)/(.*/)?[\w-]+(\.[cm]?js)?")
        paths = [*project.sources, *built][:MAX_SOURCES]
        return any(_LISTENS.search(project.text(path)) for path in paths)
