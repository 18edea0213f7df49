import json

import pytest

from reviews.audits.engine.plan import SCRATCH, lost_quotes, verified
from reviews.audits.engine.planner import plan_journey
from reviews.evidence.tree import FolderTree
from tests.support.cases import write_files
from tests.support.projects import make_project, node_project, python_project


@pytest.fixture
def steps(tmp_path):
    def planned(files, phase):
        plan = plan_journey(FolderTree(write_files(tmp_path, files)))
        return [step for step in plan.steps if step.phase == phase]

    return planned


@pytest.mark.parametrize(
    ("written", "run"),
    [
        ("pip install greeter", ['pip install "${CHECKOUT}"']),
        ("$ pip install -U 'Greeter[cli]>=1'  # newest", ['pip install -U "${CHECKOUT}[cli]"']),
        ("pip install .\npip install greeter", ["pip install ."]),
        ("uv add greeter\npip install greeter", ['pip install "${CHECKOUT}"']),
        ("pip install git+https://example.org/acme/greeter.git", ['pip install "${CHECKOUT}"']),
        ("git clone https://example.org/g && cd g && pip install .", ["pip install ."]),
        (
            "python -m venv .venv\nsource .venv/bin/activate\npip install -e .",
            ["python -m venv .venv", "source .venv/bin/activate", "pip install -e ."],
        ),
    ],
)
def test_the_checkout_is_what_gets_installed(steps, written, run):
    install = steps(python_project(install=written), "install")
    assert [step.command for step in install] == run
    assert all(step.can_fire for step in install)


def test_an_install_that_only_the_manifest_implies_cannot_fire(steps):
    [step] = steps(python_project(install="brew install greeter"), "install")
    assert (step.quote.path, step.guessed, step.can_fire) == ("pyproject.toml", False, False)


@pytest.mark.parametrize(
    ("usage", "placeholders"),
    [
        ("greet <name>", ("<name>",)),
        ("greet [options] NAME", ("[options]", "NAME")),
        ("greet --from path/to/list", ("path/to/list",)),
        ("greet --from names.csv -o out.txt", ("names.csv",)),
        ("greet --key $API_KEY", ("$API_KEY",)),
        ("echo Ada > names.txt\ngreet --from names.txt", ()),
        ("greet 'ADA LOVELACE' --from LICENSE.txt", ("LICENSE.txt",)),
        (("python", "import greeter\ngreeter.greeting(person)"), ("person",)),
        (("pycon", ">>> import greeter\n>>> greeter.greeting('Ada')\n'Hello, Ada'"), ()),
    ],
)
def test_what_the_reader_must_supply_is_a_placeholder(steps, usage, placeholders):
    step = steps(python_project(usage=usage), "first_value")[-1]
    assert (step.placeholders, step.can_fire) == (placeholders, not placeholders)


def test_a_complete_example_is_preferred_to_a_synopsis_or_the_help(steps):
    files = python_project(usage="greet <name>", help="greet --help", example="$ greet Ada\nHello")
    [step] = steps(files, "first_value")
    assert (step.command, step.folder) == ("greet Ada", SCRATCH)
    assert files["README.md"].splitlines()[step.quote.line - 1] == "$ greet Ada"


def test_with_no_example_the_first_value_is_a_guess(steps):
    [step] = steps(python_project(usage="echo soon"), "first_value")
    assert (step.command, step.guessed) == ("greet --help", True)


def test_restructured_text_is_read(steps):
    files = python_project()
    del files["README.md"]
    files["README.rst"] = (
        "Greeter\n=======\n\nInstall it::\n\n    pip install greeter\n\n"
        ".. code-block:: python\n   :linenos:\n\n   import greeter\n   greeter.greeting('Ada')\n"
    )
    assert steps(files, "install")[0].quote.line == 6
    assert steps(files, "first_value")[0].command == "import greeter\ngreeter.greeting('Ada')"


def test_the_contributing_guide_gives_the_set_up_and_the_tests(steps):
    guide = "# Help out\n\n```\npip install -e '.[dev]'\n```\n\nThen run `pytest -q`.\n"
    files = python_project(tests="echo see the guide") | {"CONTRIBUTING.md": guide}
    [set_up], [test] = steps(files, "build"), steps(files, "test")
    assert (set_up.command, test.command) == ("pip install -e '.[dev]'", "pytest -q")
    assert test.quote.path == "CONTRIBUTING.md"


def test_undocumented_test_dependencies_are_a_guess(steps):
    [step] = steps(python_project(tests="pytest"), "build")
    assert (step.command, step.guessed) == ("pip install pytest -e .", True)


def test_a_snippet_gets_a_local_copy_of_a_global_package(steps):
    local, snippet = steps(node_project(install="npm i -g greeter"), "first_value")
    assert (local.guessed, snippet.language) == (True, "javascript")


def test_a_node_package_is_built_before_it_is_packed(steps):
    files = node_project({"build": "tsc"})
    del files["index.js"]
    commands = [step.command for step in steps(files, "install")]
    assert commands == ["npm install && npm run build", 'npm install "$PACKAGE"']


def test_npx_runs_the_checkout(steps):
    manifest = json.dumps({"name": "greeter", "bin": "index.js"})
    files = node_project(usage="npx greeter@latest Ada") | {"package.json": manifest}
    [step] = steps(files, "first_value")
    assert (step.command, step.can_fire) == ("npx greeter Ada", True)


def test_a_make_target_that_installs_is_the_whole_start(steps):
    files = python_project() | make_project("serve")
    files["README.md"] += "\n## Deploying\n\n```\npip install .\n```\n"
    [step] = steps(files, "first_value")
    assert (step.command, step.installs, step.serves) == ("make run", True, True)
    assert steps(files, "install") == steps(files, "build") == []


def test_the_tests_of_a_published_archive_cannot_fire(steps):
    [step] = steps(python_project() | {"PKG-INFO": "Name: greeter"}, "test")
    assert (step.guessed, step.can_fire) == (False, False)


@pytest.mark.parametrize(
    "text", ["", "[", "[]", "project = 3", '{"name": 1, "bin": [], "scripts": 2}']
)
@pytest.mark.parametrize("path", ["pyproject.toml", "package.json", "setup.py", "setup.cfg"])
def test_a_broken_manifest_plans_no_example(steps, path, text):
    assert steps({path: text}, "first_value") == []


def test_a_plan_holds_until_its_quotes_are_gone(tmp_path):
    def tree(files):
        return FolderTree(write_files(tmp_path, files))

    files = python_project()
    plan = plan_journey(tree(files))
    moved = tree({"README.md": files["README.md"].replace("\n", "\n" * 9, 1)})
    assert lost_quotes(plan, moved) == []
    assert plan_journey(moved).hash == plan.hash

    rewritten = tree(python_project(usage="greet --name Ada"))
    assert [quote.text for quote in lost_quotes(plan, rewritten)] == ["greet Ada"]
    assert [step.guessed for step in verified(plan, rewritten).steps] == [False, True, False]
