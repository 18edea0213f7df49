"""A draft's install. Its failure is published, so whatever is only a guess is marked as one."""

import re
import shlex
from typing import Any

from reviews.evidence.manifests import get, parse
from reviews.evidence.snapshots import Subject
from reviews.execution.planning.install import by_manifest, plan_install, preference, to_checkout
from reviews.execution.planning.plan import SCRATCH, STEPS_PER_PHASE, Step
from reviews.execution.planning.steps import PACKAGE
from reviews.execution.reading.instructions import Instruction
from reviews.execution.reading.project import Project
from reviews.execution.sandbox.layout import VIRTUALENV
from reviews.lab.engine.drafting.starts import draft_starts, names_a_system
from reviews.lab.engine.programs import BASIC

# A registry has such a package ready built, and building it takes more than a reader needs.
_IS_BUILT = re.compile(
    r"maturin|setuptools[-_]rust|meson|scikit[-_]build|[Cc]ython|pybind11|ext[-_]modules|cmdclass"
    r"|hatch\.build[\w.]*\.hooks\.(?!vcs)|node-gyp|napi|\"(build|compile|prepack|prepare)\" *:"
    r"|\"prepublish(Only)?\" *:|\"(workspace|catalog|file|link):"
)
_NOT_FROM_A_REGISTRY = re.compile(r"(git\S*|https?):|[\w-]+/[\w.-]+")
_OUR_BUILD = re.compile(r"(npm|pnpm|yarn|bun) install && (.* run \w+)")


def draft_install(project: Project, told: list[Instruction], subject: Subject) -> dict[str, Any]:
    """The protocol's `install` table."""
    if subject.given and subject.given.program:
        return _of_a_program(subject.given.program)
    if is_a_skill_pack(project):
        return {"steps": []}
    if subject.installable:
        return _of_a_package(project, told, subject)
    planned = plan_install(project, told)
    if planned is None:  # An example installs it, but checks and tasks come before instructions.
        planned = list(by_manifest(project))
    planned = planned[-STEPS_PER_PHASE:]
    if _leaves_out_its_programs(project, planned):
        planned.append(Step(phase="install", command=f"npm install {PACKAGE}", folder=SCRATCH))
    install: dict[str, Any] = {}
    steps = []
    for step in planned:
        if step.quote is None and (build := _OUR_BUILD.fullmatch(step.command)):
            install["build"] = [_build_command(project, *build.groups())]
        else:
            steps.append(_command(step))
    install["steps"] = steps
    if starts := draft_starts(project, told, steps):
        install["starts"] = starts
    leans_on_others = bool(subject.folder) and _may_need_its_neighbours(project)
    if steps and (leans_on_others or not _is_the_readmes_own(project, planned)):
        install["drafted"] = True
    return install


def _of_a_program(path: str) -> dict[str, Any]:
    """A link keeps it beside any files that it came with. Nobody said to install it in this way."""
    program = in_checkout(path)
    name = path.rpartition("/")[2]
    if name in BASIC:  # Hiding a program of the system's would be held against the tool.
        name = f"reviewed-{name}"
    name = shlex.quote(name)
    step = f"chmod +x {program} && mkdir -p ~/.local/bin && ln -s {program} ~/.local/bin/{name}"
    # It may know no such option. Only these two codes say that this machine cannot load it.
    starts = f"timeout 10 {name} --help; [[ $? != 12[67] ]]"
    return {"steps": [step], "starts": starts, "drafted": True}


def _of_a_package(project: Project, told: list[Instruction], subject: Subject) -> dict[str, Any]:
    """The file that a registry's own installer would take, with no build of Rocky's."""
    own = [each for each in told if each.purpose == "install" and to_checkout(project, each)]
    first = min(own, key=preference).command if own else ""
    if subject.package and subject.package.registry == "npm":
        is_global = re.search(r" (-g|--global|global)(?!\S)", first)
        step = (
            f"npm install -g {PACKAGE}" if is_global else f'cd "$SCRATCH" && npm install {PACKAGE}'
        )
    elif extras := re.search(r"\w(\[[\w,-]+\])", first):
        step = f'pip install "${{PACKAGE}}{extras[1]}"'
    else:
        step = f"pip install {PACKAGE}"
    install: dict[str, Any] = {"steps": [step]}
    if starts := draft_starts(project, told, [step]):
        install["starts"] = starts
    if _may_not_be_for_this_machine(project, subject):
        install["drafted"] = True
    return install


def _may_not_be_for_this_machine(project: Project, subject: Subject) -> bool:
    package = subject.package
    if package is None:  # Someone chose this wheel, and not an installer.
        return True
    if package.registry == "npm":
        manifest = parse("package.json", project.text("package.json"))
        is_particular = get(manifest, "os", list) or get(manifest, "cpu", list)
        return bool(is_particular) or project.exists("binding.gyp")
    if package.file.endswith(".whl"):
        return names_a_system(project)
    # It is built from source here. Its users may get a wheel, or have a compiler's libraries.
    has_wheels = any(name.endswith(".whl") for name in package.files)
    manifests = "\n".join(project.text(each.path) for each in project.manifests)
    return has_wheels or names_a_system(project) or bool(_IS_BUILT.search(manifests))


def _may_need_its_neighbours(project: Project) -> bool:
    """Whether a folder may depend on others of its repository, which are not published yet."""
    if not (package := project.package):
        return False
    if project.is_node:
        scope = package.name.partition("/")[0]
        return any(name.startswith(scope) for name in package.groups.get("dependencies", ()))
    return bool(re.search(r"\bworkspace *= *true|\.\./", project.text(package.path)))


def is_a_skill_pack(project: Project) -> bool:
    """An agent reads such a pack where it lies, so any manifest is no way to install it."""
    has_a_skill = project.find(r"(.*/)?SKILL\.md")
    return bool(has_a_skill) and not (project.executables or project.is_advertised)


def in_checkout(folder: str) -> str:
    return '"$CHECKOUT"' + ("" if folder == "." else f"/{shlex.quote(folder)}")


def _leaves_out_its_programs(project: Project, planned: list[Step]) -> bool:
    """Whether a Node package's install brings only its dependencies, as `npm install` does."""
    is_at_hand = any(re.search(r"\$PACKAGE| -g\b| --global\b", step.command) for step in planned)
    return project.is_node and bool(project.executables) and not is_at_hand


def _command(step: Step) -> str:
    command = step.command
    # A reader would go on to type `poetry shell`, or `uv run` before each command.
    if re.match(r"(poetry|pdm|pipenv) ", command):
        command = f"VIRTUAL_ENV={VIRTUALENV} {command}"
    elif command.startswith("uv sync"):
        command += " && . .venv/bin/activate"
    elif command.startswith("uv pip "):
        command = f"VIRTUAL_ENV=${{VIRTUAL_ENV:-{VIRTUALENV}}} {command}"
    if step.folder != SCRATCH:
        return f"cd {in_checkout(step.folder)} && {command}"
    needs_no_folder = re.match(r"(python3? -m )?pip[3x]? |npm \S+ (-g|--global) ", command)
    return command if needs_no_folder else f'cd "$SCRATCH" && {command}'


def _build_command(project: Project, manager: str, build: str) -> str:
    """Leave out what would need a host other than a registry. It is mostly for the tests."""
    install = f"{manager} install --ignore-scripts"
    if manager == "yarn":  # Its versions differ on the option.
        install = "YARN_ENABLE_SCRIPTS=false npm_config_ignore_scripts=true yarn install"
    declared = get(parse("package.json", project.text("package.json")), "devDependencies", dict)
    for name, source in declared.items():
        if _NOT_FROM_A_REGISTRY.match(str(source)):
            install = f"npm pkg delete {shlex.quote(f'devDependencies[{name}]')} && {install}"
    if project.exists("turbo.json"):  # Ten compilers at once need more memory than a sandbox has.
        build = f"TURBO_CONCURRENCY=2 {build}"
    return f'cd "$CHECKOUT" && {install} && {build}'


def _is_the_readmes_own(project: Project, planned: list[Step]) -> bool:
    """Whether a failure here would be one for any reader who follows the README."""
    if project.exists(".gitmodules"):  # A submodule that cannot be fetched is left out.
        return False
    for step in planned:
        if not (step.can_fire and step.quote and step.quote.path == project.readme):
            return False
    changes = {change.kind for step in planned for change in step.substitutions}
    if "checkout" not in changes:
        return True
    files = [manifest.path for manifest in project.manifests]
    text = "\n".join(map(project.text, files))
    return not _IS_BUILT.search(text)
