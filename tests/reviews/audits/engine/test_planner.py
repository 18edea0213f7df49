import json

import pytest

from reviews.audits.engine.plan import lost_quotes, verified
from reviews.audits.engine.planner import plan_journey
from reviews.audits.engine.scripts import script_for
from reviews.evidence.tree import FolderTree
from reviews.execution.planning.plan import SCRATCH
from tests.support.cases import write_files
from tests.support.projects import PYPROJECT, make_project, node_project, python_project, readme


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
        ("greet --from path/to/list.pdf", ("path/to/list.pdf",)),
        (("python", "import greeter\ngreeter.greeting(input('Your name'))"), ()),
        (("python", "import greeter\ngreeter.greeting('your API key')"), ("your API key",)),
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


@pytest.mark.parametrize("directive", ["code-block:: python", "testcode::"])
def test_restructured_text_is_read(steps, directive):
    files = python_project()
    del files["README.md"]
    files["README.rst"] = (
        "Greeter\n=======\n\nInstall it::\n\n    pip install greeter\n\n"
        f".. {directive}\n   :linenos:\n\n   import greeter\n   greeter.greeting('Ada')\n"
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


def commands(steps):
    return [step.command for step in steps]


@pytest.mark.parametrize(
    ("usage", "sample"),
    [
        ("greet --from /path/to/dir", "sample"),
        ("greet --from path/to/names.csv", "sample/sample.csv"),
        ("greet --from <file>", "sample/sample.txt"),
        ("greet --from my-project", "sample"),
    ],
)
def test_a_place_is_filled_with_a_sample_that_cannot_fire(steps, usage, sample):
    [step] = steps(python_project(usage=usage), "first_value")
    assert step.command == f"greet --from /tmp/newcomer/{sample}"
    assert (step.guessed, step.can_fire) == (False, False)
    assert step.substitutions[-1].old == usage.split()[-1]


@pytest.mark.parametrize(
    "idle",
    [
        "const greet = require('greeter')",
        "const { Greeter } = require('greeter')\nconst greeter = new Greeter();",
        "import greet from 'greeter'\nfunction Page({ who }) {\n  return <p>{greet(who)}</p>\n}",
        "import greet from 'greeter'\nexport function hello() {\n  return greet('Ada')\n}",
    ],
)
def test_an_example_that_does_nothing_here_gives_way_to_one_that_does(steps, idle):
    files = node_project(usage=("js", idle), more=("js", "console.log(require('greeter')('Ada'))"))
    assert commands(steps(files, "first_value")) == ["console.log(require('greeter')('Ada'))"]
    assert steps(files, "first_value", 1) == []


def test_the_help_is_no_fallback_for_a_real_example(steps):
    files = python_project(help="greet --help", usage="greet <name>")
    assert commands(steps(files, "first_value")) == ["greet <name>"]
    assert steps(files, "first_value", 1) == []


@pytest.mark.parametrize(
    "second",
    [
        "const greet = require('greeter');",
        "import * as greet from 'greeter'",
        "import { a } from 'https://example.org/greeter'",
    ],
)
def test_one_of_two_ways_to_import_is_kept(steps, second):
    usage = f"import greet from 'greeter'\n// or\n{second}\n\ngreet('Ada')"
    [step] = steps(node_project(usage=("js", usage)), "first_value")
    assert step.command == "import greet from 'greeter'\n// or\n\n\ngreet('Ada')"
    assert step.can_fire


def test_an_example_takes_its_imports_from_an_earlier_one(steps):
    files = python_project(usage=("py", "import greeter"), more=("py", "greeter.greeting('Ada')"))
    [step] = steps(files, "first_value")
    assert step.command == "import greeter\ngreeter.greeting('Ada')"
    assert (step.guessed, step.can_fire) == (False, False)


WORKFLOW = """\
jobs:
  lint:
    steps: [{run: tox -e lint}]
  build:
    steps:
      - uses: actions/checkout@v4
      - run: |
          pip install -e '.[checks]'
          pytest -x
"""


@pytest.mark.parametrize(
    ("path", "text", "set_up", "test"),
    [
        ("tox.ini", "[testenv]\ncommands = pytest", [], "tox -e py"),
        ("noxfile.py", "@nox.session\ndef tests(session): ...", [], "nox -s tests"),
        ("justfile", "test *args:\n  uv run pytest {{args}}", [], "just test"),
        (".github/workflows/ci.yml", WORKFLOW, ["pip install -e '.[checks]'"], "pytest -x"),
        ("docs/dev/testing.md", "```\nuv run pytest\n```", [], "uv run pytest"),
        ("CONTRIBUTING.md", "`tox -e docs` builds, and `tox` tests.", [], "tox -e py"),
    ],
)
def test_the_test_command_is_quoted_from_wherever_it_stands(steps, path, text, set_up, test):
    files = python_project(tests="echo elsewhere") | {path: text}
    [step] = steps(files, "test")
    assert (step.command, step.quote.path, step.can_fire) == (test, path, True)
    assert commands(steps(files, "build")) == set_up


def test_a_job_that_needs_more_than_we_give_it_cannot_fire(steps):
    workflow = WORKFLOW + "    services: {db: {image: postgres}}\n"
    [step] = steps(python_project(tests="-") | {".github/workflows/ci.yml": workflow}, "test")
    assert (step.guessed, step.can_fire) == (False, False)


@pytest.mark.parametrize(
    ("files", "set_up"),
    [
        ({}, "pip install -e . --group tests"),
        ({"uv.lock": "version = 1\n"}, "uv sync --frozen --group tests && . .venv/bin/activate"),
    ],
)
def test_the_set_up_follows_dependency_groups_and_lock_files(steps, files, set_up):
    manifest = {"pyproject.toml": PYPROJECT + '[dependency-groups]\ntests = ["pytest"]\n'}
    [step] = steps(python_project(tests="pytest") | manifest | files, "build")
    assert (step.command, step.guessed) == (set_up, False)


@pytest.mark.parametrize(
    ("lock", "manager"), [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun")]
)
def test_node_is_set_up_with_the_manager_that_wrote_its_lock(steps, lock, manager):
    manifest = {"name": "greeter", "scripts": {"test": "ava"}, "devDependencies": {"ava": "1"}}
    files = node_project(tests="-") | {"package.json": manifest, lock: ""}
    assert commands(steps(files, "build")) == [f"{manager} install"]


def test_the_advertised_member_of_a_workspace_is_the_package(steps):
    files = {
        "README.md": readme(install="cargo install greet", usage="greet Ada"),
        "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\n',
        "crates/core/Cargo.toml": '[package]\nname = "greet-core"\n',
        "crates/cli/Cargo.toml": '[package]\nname = "greet"\n',
        "crates/cli/src/main.rs": "",
        "crates/bindings/tests/test_it.py": "",
    }
    assert [commands(steps(files, phase)) for phase in ("install", "first_value", "test")] == [
        ['cargo install --path "${CHECKOUT}/crates/cli"'],
        ["greet Ada"],
        ["cargo test"],
    ]


def test_a_go_program_is_planned(steps):
    install = "go install example.org/acme/greeter/v2/cmd/greet@latest"
    files = {
        "README.md": readme(install=install, usage="greet Ada"),
        "go.mod": "module example.org/acme/greeter/v2\n\ngo 1.21\n",
        "cmd/greet/main.go": "package main\n",
    }
    assert [commands(steps(files, phase)) for phase in ("install", "first_value", "test")] == [
        ["go install ./cmd/greet"],
        ["greet Ada"],
        ["go test ./..."],
    ]


def test_nothing_is_invented_for_what_is_not_a_package(tmp_path):
    files = {
        "README.md": "# Manners\n\nAdd this plugin to your agent. Its harness has `npm test`.",
        "package.json": {"name": "manners", "main": ".agent/plugin.js"},
        "skills/greeting/SKILL.md": "Say hello.",
        "tests/check_skill.py": "",
    }
    assert plan_journey(FolderTree(write_files(tmp_path, files))).steps == ()


@pytest.mark.parametrize(
    "text", ["[", "- 1", "jobs: [1]", "jobs: {a: {steps: [[], {run: [1]}]}}", "[" * 9999]
)
def test_a_broken_workflow_is_passed_over(steps, text):
    [step] = steps(python_project() | {".github/workflows/ci.yml": text}, "test")
    assert step.command == "python -m unittest"


def test_a_component_is_rendered_with_a_sample_for_the_readers_function(steps):
    page = (
        "import greet from 'greeter'\nfunction Page() {\n  return <p>{greet('Ada', handler)}</p>\n}"
    )
    tools, step = steps(node_project(usage=("jsx", page)), "first_value")
    assert (tools.command, tools.guessed) == ("npm install esbuild react react-dom", True)
    assert (step.guessed, step.can_fire, step.unfilled) == (False, False, ())
    assert "renderToString(<Page />)" in script_for(step)


def test_a_readme_with_no_example_leads_to_the_quickstart_page(steps):
    page = {"docs/quickstart.md": "```python\nimport greeter\ngreeter.greeting('Ada')\n```"}
    [step] = steps(python_project(usage="greet (1.0)     0.3 s") | page, "first_value")
    assert (step.quote.path, step.guessed, step.can_fire) == ("docs/quickstart.md", False, False)


@pytest.mark.parametrize(
    ("told", "kept"),
    [
        ("python -m venv v\n. v/bin/activate\nvirtualenv v\npip install -e .", [0, 1, 3]),
        ("conda create -n v\n. v/bin/activate\npip install -e .", [2]),
    ],
)
def test_a_set_up_makes_one_virtualenv_or_uses_ours(steps, told, kept):
    planned = steps(python_project(developing=told), "build")
    assert commands(planned) == [told.splitlines()[line] for line in kept]
