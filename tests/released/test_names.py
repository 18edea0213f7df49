"""Programs written against a release keep working. `N/names.txt` lists what release N had."""

import ast
import inspect
import subprocess
import sys
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import pytest

from rocky.renamed import RENAMED

ROOT = Path(__file__).parents[2]
LISTS = sorted(Path(__file__).parent.glob("*/names.txt"))


def parameters(found):
    """As the lists spell them: `a b= * c **more`."""
    if hasattr(found, "model_rebuild"):
        found.model_rebuild()
    try:
        signature = inspect.signature(found)
    except ValueError:
        return []
    spelt = []
    for each in signature.parameters.values():
        if each.kind == each.KEYWORD_ONLY and not any(word[0] == "*" for word in spelt):
            spelt.append("*")
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        spelt.append(stars + each.name + "=" * (each.default is not each.empty))
    return spelt


@pytest.mark.parametrize("names", LISTS, ids=lambda path: path.parent.name)
def test_every_released_name_imports_and_takes_the_same_arguments(names):
    changed = {}
    for line in names.read_text().splitlines():
        module, _, rest = line.partition(":")
        name, is_callable, released = rest.removesuffix(")").partition("(")
        found = attrgetter(name)(import_module(module))
        if is_callable and name != "Kind":  # It was a protocol, which nobody could call.
            old, now = released.split(), parameters(found)
            placed = next((n for n, word in enumerate(old) if word[0] == "*"), len(old))
            kept = now[:placed] == old[:placed] and set(old) <= set(now)
            if not kept or not all(word[-1] == "=" for word in set(now) - set(old)):
                changed[line] = now
    assert changed == {}


def test_old_imports_of_every_style_give_the_new_objects(tmp_path):
    script = """
import sys
import reviews.documents.paths
from reviews.documents import draft
from reviews.evidence.readers import *
from scoring.findings.document import Document
from reviews.tool_reviews.content.draft import Finished
assert draft.Reading is Finished and Document("a b").text == "a b"
assert reviews.documents.paths.get({"claims": [{"id": "c1", "text": "x"}]}, "claims.c1.text") == "x"
assert read_file(b"<testsuite><testcase/></testsuite>", name="x").passed == 1
assert "django" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path)


def test_a_name_that_never_was_is_still_an_error():
    with pytest.raises(ModuleNotFoundError):
        import_module("reviews.workflow.nothing")
    with pytest.raises(AttributeError):
        _ = import_module("reviews.workflow.approval").nothing


def test_the_projects_own_code_uses_no_old_name():
    """mypy would refuse one in the source, but it does not read the tests or the benchmarks."""
    old = tuple(f"{name}." for name in RENAMED if ":" not in name and not on_disk(name))
    for path in [*ROOT.glob("tests/**/*.py"), *ROOT.glob("benchmarks/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                assert not f"{node.module}.".startswith(old), path


def on_disk(module):
    return ROOT.joinpath(*module.split("."), "__init__.py").exists()
