"""A command that fails only if the installed tool cannot be loaded, where there is a sure one."""

import re
import shlex

from reviews.evidence.manifests import Manifest, parse
from reviews.execution.planning.install import installs_checkout, to_checkout
from reviews.execution.reading.instructions import Instruction
from reviews.execution.reading.project import ENTRY_POINTS, Project
from reviews.execution.reading.snippets import snippets

OPENING = 1500

_A_DEMAND = re.compile(r"(?im)^.*\b(?:requir|install|need|depend|only|must).*(?:\n\n?[*-] .*)*")
# A correct tool may refuse to load without any of these.
_NEEDS_A_KEY = re.compile(
    r"(?i:api[ _-]?key|(?<![\w.])\.env\b)|\b[A-Z][A-Z0-9_]*_(KEY|TOKEN|SECRET|PASSWORD)\b"
    r"|\bexport (?!PATH|LANG|LC_)[A-Z_]+="
)
_ONLY_ELSEWHERE = r"\b(windows|macos)[ -]only|\bonly (works |runs )?on (windows|macos)"
_NEEDS_A_SYSTEM = re.compile(
    rf"(?i){_ONLY_ELSEWHERE}|\b(pywin32|pyobjc|cuda|micropython|raspberry|apt(-get)? install)\b"
)
_NEEDS_A_HOST = re.compile(
    r"(?i)\b(django|tkinter|pyqt\d?|pyside\d?|gtk|pygame|pyautogui|pynput|pywin32|pyobjc|cuda"
    r"|(py)?torch|tensorflow|electron|micropython|raspberry|blender)\b"
    rf"|{_ONLY_ELSEWHERE}"
)
_NEEDS_A_BROWSER = re.compile(
    r"(?i)\b(browsers?|dom|react|vue|svelte|angular|webpack|bundler|web components?|deno|bun)\b"
    r"|\b(document|window|navigator)\.\w|<script"
)
# Each of these answers `--help` with exit code 0.
_PARSES_OPTIONS = {"commander", "yargs", "meow", "cac", "sade", "citty", "@oclif/core"}
_READS_THE_ENVIRONMENT = re.compile(r"(?m)^\S.*\benviron\[")
_RUNS_WHEN_IMPORTED = re.compile(
    r"(?m)^((\w+|[\w.]*(exit|run|main|Fire|cli))\(|[^\s#].*(sys\.argv|parse_args\(|\binput\())"
)


def draft_starts(project: Project, told: list[Instruction], steps: list[str]) -> str | None:
    package = project.package
    if not (package and steps) or _may_need_more(project, told):
        return None
    last = steps[-1]
    if project.is_node and "$PACKAGE" in last:
        return _node(project, package, is_global=bool(re.search(r" (-g|--global|global) ", last)))
    if package.ecosystem != "python" or not re.search(r"CHECKOUT}|CHECKOUT\"$| \.$|PACKAGE", last):
        return None
    if re.search(r"\bpip3? install ", last) and " -r " not in last:
        return _python(project, package)
    # The package is in an environment of its own, which only its programs reach.
    program = _main_program(project)
    if program and re.search(r"\b(pipx|uv tool) install ", last):
        return _asked_for_help(project, program, r"^Traceback")
    return None


def names_a_system(project: Project) -> bool:
    """Whether it may be for another system than Linux, or for a library of the system's."""
    return any(map(_NEEDS_A_SYSTEM.search, _demands(project)))


def _demands(project: Project) -> list[str]:
    """The texts in which a tool may say what it needs."""
    readme = project.text(project.readme)
    manifest = project.text(project.package.path) if project.package else ""
    if project.package and project.package.is_of_a_wheel:
        manifest = manifest.partition("\n\n")[0]  # The rest is the README.
    return [readme[:OPENING], *_A_DEMAND.findall(readme), manifest]


def _may_need_more(project: Project, told: list[Instruction]) -> bool:
    readme = project.text(project.readme)
    if _NEEDS_A_KEY.search(readme) or any(map(_NEEDS_A_HOST.search, _demands(project))):
        return True
    # The README may ask for another package first, which no manifest declares.
    for each in told:
        if each.purpose == "install" and each.block.path == project.readme:
            is_its_own = to_checkout(project, each) or installs_checkout(each)
            if not (is_its_own or each.block.for_contributors or project.is_node):
                return True
    return False


def _main_program(project: Project) -> str | None:
    """The only program, or the one with the package's name. Any other may need an extra."""
    programs = project.executables
    name = project.package.name.rpartition("/")[2].replace("_", "-") if project.package else ""
    if len(programs) == 1:
        return programs[0]
    return name if name in programs else None


def _python(project: Project, package: Manifest) -> str | None:
    module = _entry_module(project, package) or _library_module(project, package)
    if not module:
        return None
    path = module.replace(".", "/")
    source = project.find(rf"(?!tests?/)(.*/)?{path}(/__init__)?\.py")
    if not source:
        return None
    texts = [project.text(each) for each in project.sources[:200] if each.endswith(".py")]
    if any(map(_READS_THE_ENVIRONMENT.search, texts)):
        return None
    if _RUNS_WHEN_IMPORTED.search(project.text(source)) and project.executables:
        program = _main_program(project)
        return _asked_for_help(project, program, r"^Traceback") if program else None
    return f"python -c 'import {module}'"


def _entry_module(project: Project, package: Manifest) -> str | None:
    """The module that the main program loads first."""
    program = _main_program(project)
    # An extra, such as `[cli]`, may hold what the program needs and the library does not.
    extras = re.findall(r"\bcli\b|console|command|standard", " ".join(package.extras))
    if not program or extras:
        return None
    target = rf"""(?<![\w-]){re.escape(program)}['"]? *= *['"]?([A-Za-z_][\w.]*):[\w.]+(?! *\[)\b"""
    declared = project.text(project.find(ENTRY_POINTS) if package.is_of_a_wheel else package.path)
    found = re.search(target, declared, re.ASCII)
    return found[1] if found else None


def _library_module(project: Project, package: Manifest) -> str | None:
    """The module that the README imports, or the one that has the package's own name."""
    readme = project.text(project.readme)
    for module in project.modules:
        is_named_so = module.lower() == re.sub(r"[-.]", "_", package.name.lower())
        if is_named_so or re.search(rf"(?m)^(>>> )?(import|from) {module}\b", readme):
            return module if module.isidentifier() else None
    return None


def _node(project: Project, package: Manifest, *, is_global: bool) -> str | None:
    manifest = parse(package.path, project.text(package.path))
    if isinstance(manifest, dict) and manifest.keys() & {"peerDependencies", "os"}:
        return None
    if program := _main_program(project):
        if _PARSES_OPTIONS & set(package.groups.get("dependencies", ())):
            return f"{shlex.quote(program)} --help"
        if command := _asked_for_help(project, program, r"^Node\.js v"):
            return command
    if is_global or _NEEDS_A_BROWSER.search(project.text(project.readme)):
        return None
    loads_it = rf"""(require\(|from )['"]{re.escape(package.name)}['"]"""
    if any(re.search(loads_it, snippet.block.text) for snippet in snippets(project)):
        return f"""cd "$SCRATCH" && node --input-type=module -e 'import "{package.name}"'"""
    return None


def _asked_for_help(project: Project, program: str, crash: str) -> str | None:
    """Ask for help as the README does. Some programs give it and exit with 1, which is no crash."""
    shown = re.search(rf"{re.escape(program)} (--help|--version)\b", project.text(project.readme))
    if not shown:
        return None
    ask = f"{shlex.quote(program)} {shown[1]}"
    return f"{ask} > said 2>&1 || ! {{ cat said; grep -qE '{crash}|command not found' said; }}"
