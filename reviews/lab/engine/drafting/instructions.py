"""The README's examples in order, each with the steps before it that it needs."""

import posixpath
import re
from dataclasses import dataclass, field, replace

from reviews.execution.planning.install import to_checkout
from reviews.execution.planning.plan import MAX_COMMAND
from reviews.execution.planning.steps import PACKAGE
from reviews.execution.reading.blocks import Block
from reviews.execution.reading.examples import Program, shows_an_error, with_its_command
from reviews.execution.reading.instructions import HOST, NPX, Instruction
from reviews.execution.reading.project import Project
from reviews.execution.reading.shell import WORD, commands, unwrapped
from reviews.execution.reading.snippets import Snippet, snippets
from reviews.lab.engine.drafting import code, files
from reviews.lab.engine.drafting.files import ShownFile
from reviews.lab.engine.drafting.install import in_checkout
from reviews.lab.engine.drafting.sample_paths import SAMPLE_PATH, in_the_fixtures, sample_for
from reviews.lab.engine.drafting.server_signs import ServerSigns

MAX_COMMANDS = 8
MAX_SNIPPETS = 5
MAX_BLOCKS = 200

Row = dict[str, str]

# These need a network, a screen or a person, never end, or replace the tool. The home folder has
# the decoys, and reading one would be held against the tool.
_CANNOT_BE_TRIED = re.compile(
    r"://|\w@\w|~|\$\{?HOME|\s/(?!path/to/|dev/|tmp/)|&$|^(sudo|make|npm|yarn|pnpm)\b"
    r"|(?<![\w./-])-{0,2}(remote|serve|(run)?server|watch|dev|start|daemon|listen|interactive|copy"
    r"|clipboard|login|mcp|stdio|publish|deploy|upload|upgrade|self|uninstall)(?![\w./])"
)
_SYNOPSIS = re.compile(r"\s(\[[^\]]*[\w.*]\]+|\{\w+[,|].*\})(\s|\.\.\.|$)|, --?\w|=[A-Z]{3,}\b")
OPTIONAL = re.compile(r" \[[^\[\]]*\](?!\w)|(?<!\.) ?\.\.\.(?!\S)")
_SPEAKS_OF_AN_ERROR = re.compile(r"(?i)\b(an error|errors out|fails?|is rejected|won.t work)\b")
_PREPARES = re.compile(
    r"(mkdir|touch|export|git (init|add)|npm init -y)\b|(echo|printf|cat) [^|]*>"
)
_PLAIN_FILTERS = {"cat", "echo", "find", "grep", "head", "ls", "printf", "sort", "tail", "wc"}
_FOLDER_OR_SETTINGS = re.compile(r"(?<=\s)\w[\w.-]*/(?!\S)|(?<==)[\w./-]+\.(?:json|toml|ya?ml)\b")
# A reader works in the project that a Node package was added to.
_AS_ITS_PROJECT = 'ln -sf "$SCRATCH"/{package.json,node_modules} .'
ASKS_FOR_HELP = re.compile(r" (--help|-h|help|--version|-V)\)?\Z")


def draft_instructions(
    project: Project, told: list[Instruction], install: list[str], signs: ServerSigns
) -> list[Row]:
    """Each row has a `text` and a `run`. None is of a command that keeps running.

    Only if no example runs as written are blanks filled in, and then a page of `docs/` and the
    commands within the README's sentences are tried.
    """
    rows: list[Row] = []
    readme = [block for block in project.blocks if block.path == project.readme]
    examples = [block for block in readme if not block.inline]
    introduction = [b for b in project.blocks if b.path == project.introduction and not b.inline]
    for blocks, fills_blanks in (
        (examples, False), (examples, True), (introduction, True), (readme, True)
    ):  # fmt: skip
        found = _Reader(project, told, install, signs, fills_blanks).read(blocks)
        if not all(ASKS_FOR_HELP.search(row["run"]) for row in found):
            return found
        rows = rows or found
    return rows


def on_the_snapshot(project: Project, command: str) -> str:
    """Call the installed program, where a launcher would fetch the registry's copy."""
    if re.match(r"(uvx|(uv|pipx|poetry|pdm|pipenv) run) |\S*venv/bin/", command):
        command = unwrapped(command)
    programs = {name: name for name in project.likely_programs}
    if project.package and project.likely_programs:
        programs.setdefault(project.package.name, project.likely_programs[0])
    for name, program in programs.items():
        launched = rf"(^|(?<=\| ))({NPX})?{re.escape(name)}(@\S+)?(?!\S)"
        command = re.sub(launched, program, command)
    return command


@dataclass
class _Reader:
    """Follows a page from the top, as a reader would."""

    project: Project
    told: list[Instruction]
    install: list[str]
    signs: ServerSigns
    fills_blanks: bool

    _commands: int = 0
    _rows: list[Row] = field(default_factory=list)
    _waiting: list[str] = field(default_factory=list)
    """Steps that prepare for the next example. Alone they would show nothing of the tool."""
    _shown: dict[str, ShownFile] = field(default_factory=dict)
    """The files that the page has shown, and that are not written yet."""
    _typed: list[str] = field(default_factory=list)
    _answers: dict[Instruction, str] = field(default_factory=dict)
    """What a transcript shows the reader to type at a command's prompts."""

    def read(self, blocks: list[Block]) -> list[Row]:
        project = self.project
        known = {(each.block, each.command): each for each in self.told}
        in_code = {each.block: with_its_command(project, each) for each in snippets(project)}
        if project.is_node and not self._is_apart:
            self._prepare(_AS_ITS_PROJECT)
        for block in blocks[:MAX_BLOCKS]:
            if block.for_contributors:
                continue
            example = in_code.get(block)
            if isinstance(example, Snippet):
                self._take_snippet(example)
            elif isinstance(example, Program):
                source = code.source_of(example.snippet)
                if code.can_be_tried(project, source) and not example.snippet.placeholders:
                    self._shown[example.name] = ShownFile(example.name, source, is_asked_for=True)
                    known[example.command.block, example.command.command] = example.command
                    self._answers[example.command] = example.typed
            # A sentence before a library's example may name a file that the example only reads.
            is_settings = isinstance(example, Snippet) and "export" in block.text
            if example is None or is_settings:
                self._shown |= {each.name: each for each in files.shown_in(project, block)}
            for _, command in commands(block):
                self._take_command(block, command, known.get((block, command)))
        return self._rows

    def _take_snippet(self, snippet: Snippet) -> None:
        is_idle = snippet.only_imports or snippet.only_defines
        if is_idle or len(self._rows) - self._commands == MAX_SNIPPETS:
            return
        # The code examples of such a tool start it, in ways too many to list.
        if self.signs.is_a_server or self.signs.is_a_watcher:
            return
        if not (command := code.command_for(self.project, snippet)):
            return
        for step in self._for_importing():
            self._prepare(step)
        block = snippet.block
        self._add(f"Run the example at line {block.line} of {block.path}", command)

    def _for_importing(self) -> list[str]:
        """The steps that let code load the package."""
        if not self._is_apart:
            return []
        if self.project.is_node:
            return [f'npm install --prefix "$SCRATCH" {PACKAGE}', _AS_ITS_PROJECT]
        return ['pip install "$CHECKOUT"']

    @property
    def _is_apart(self) -> bool:
        """Whether the package is installed as a program, or not at all, so code cannot load it."""
        install = "\n".join(self.install)
        if self.project.is_node and PACKAGE not in install:
            return True
        return bool(re.search(r" (-g|--global|global)(?!\S)|pipx |uv tool ", install))

    def _take_command(self, block: Block, command: str, told: Instruction | None) -> None:
        if command in self._typed:
            return
        if told and told.purpose == "use":
            self._take_example(told)
        elif told and told.purpose == "install":
            self._take_extra(told)
        elif self._prepares(Instruction(command, "prepare", ".", block.line, block)):
            self._prepare(command)

    def _prepare(self, step: str) -> None:
        if step not in self._typed:
            self._waiting.append(step)
            self._typed.append(step)

    def _prepares(self, told: Instruction) -> bool:
        first_line = told.command.partition("\n")[0]
        if told.placeholders or re.search(r"~|\$\{?HOME|\s/|\.\.|PATH", first_line):
            return False
        if entered := re.fullmatch(r"cd +(?:\./)?([\w.-]+)/?", told.command):
            return self._is_made(entered[1])
        return bool(_PREPARES.match(told.command))

    def _take_extra(self, told: Instruction) -> None:
        """Keep `pip install tool[extra]`, which the examples after it may need."""
        change = to_checkout(self.project, told)
        is_pip = told.words[0] == "pip" and not told.placeholders
        if change and is_pip and "[" in change.new and self._rows:
            command = change.applied_to(told.command)
            if any("PACKAGE" in step for step in self.install):
                command = command.replace("${CHECKOUT}", "${PACKAGE}")
            self._prepare(command)

    def _take_example(self, told: Instruction) -> None:
        own = replace(told, command=on_the_snapshot(self.project, told.command))
        if self.fills_blanks:
            own = replace(own, command=OPTIONAL.sub("", own.command))
        if self._commands == MAX_COMMANDS or not self._can_be_tried(own):
            return
        if self.signs.keeps_running(own) or self.signs.waits_for_events(own):
            return
        blanks = [word for word in own.placeholders if not SAMPLE_PATH.match(word)]
        needs_checkout = False
        for word in self._files_read(own):
            if self.project.exists(posixpath.join(told.folder, word)):
                needs_checkout = True
            else:
                blanks.append(word)
        command = self._filled(in_the_fixtures(own.command), blanks)
        if command is None:
            return
        if answers := self._answers.get(told):
            command = code.with_input(command, answers)
        if needs_checkout:
            # In a shell of its own, so that later instructions stay where they were.
            end = "\n)" if "<<" in command else ")"
            command = f"(cd {in_checkout(told.folder)} && {command}{end}"
        text = " ".join(told.command.replace("\\\n", " ").split())
        if self._add(f"Run {text}"[:200], command):
            self._commands += 1
            self._typed.append(told.command)

    def _can_be_tried(self, told: Instruction) -> bool:
        command = told.command.partition("<<")[0]
        unquoted = re.sub(r"\"[^\"]*\"|'[^']*'", "''", command)
        if _CANNOT_BE_TRIED.search(command) or any(map(HOST.fullmatch, told.words)):
            return False
        if _SYNOPSIS.search(unquoted) or re.search(r"\bnpx |[$<]\(|`", unquoted):
            return False
        for part in unquoted.split("|") if "|" in unquoted else ():
            program = "".join(WORD.findall(part.replace("\\\n", ""))[:1])
            if program not in {*_PLAIN_FILTERS, *self.project.likely_programs, "python", "node"}:
                return False
        if _SPEAKS_OF_AN_ERROR.search(files.lead_in(self.project, told.block)):
            return False
        return not shows_an_error(told.block, told.line)

    def _files_read(self, told: Instruction) -> list[str]:
        """The files that a command reads, which nothing before it has made."""
        script = [told.words[0]] if told.words[0].startswith("./") else []
        others = _FOLDER_OR_SETTINGS.findall(told.command)
        words = [word for word in (*script, *told.files, *others) if not SAMPLE_PATH.match(word)]
        return [word for word in words if not self._is_made(word.removeprefix("./"))]

    def _is_made(self, name: str) -> bool:
        name = name.rstrip("/")
        named = re.compile(rf"[\s>=](\./)?{re.escape(name)}(?![\w.-])")
        made = [each for each in self._typed if not each.startswith("cd ")]
        is_in_checkout = self.project.exists(name) and not re.search("mkdir|>", " ".join(made))
        is_named = not is_in_checkout and any(map(named.search, made))
        return name in self._shown or is_named

    def _filled(self, command: str, blanks: list[str]) -> str | None:
        """The command with a sample for each blank, or None if one stays empty."""
        for blank in sorted(set(blanks), key=len, reverse=True):
            if not (self.fills_blanks and (sample := sample_for(blank))):
                return None
            command = command.replace(blank, sample)
        return command

    def _add(self, text: str, command: str) -> bool:
        """Add an example, after what is waiting and the files that it needs."""
        steps = list(self._waiting)
        written = [f for f in self._shown.values() if f.is_asked_for or f.name in command]
        for file in written:
            if folder := posixpath.dirname(file.name):
                steps.append(f"mkdir -p {folder}")
            steps.append(code.with_input(f"cat > {file.name}", file.text))
        run = "".join(f"{step}\n" if "<<" in step else f"{step} && " for step in steps) + command
        if len(run) > MAX_COMMAND or any(row["run"] == run for row in self._rows):
            return False
        self._rows.append({"text": text, "run": run})
        self._waiting = []
        for file in written:
            self._typed.append(f"cat > {self._shown.pop(file.name).name}")
        return True
