"""Small Python and Node repositories that install and run without a registry."""

import json
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

from reviews.execution.sandbox.box import SandboxUnavailable
from reviews.execution.sandbox.registries import Registries
from reviews.execution.sandbox.settings import Settings
from reviews.execution.sandbox.starting import open_sandbox
from tests.support import needs

OFFLINE = Settings(registries=Registries())
NO_SANDBOX = replace(OFFLINE, bubblewrap="no-such-bubblewrap")

# A build backend of the project's own, since setuptools would have to be downloaded.
BACKEND = """\
import zipfile

def build_wheel(folder, config_settings=None, metadata_directory=None):
    name, info = "greeter-1.0-py3-none-any.whl", "greeter-1.0.dist-info"
    with zipfile.ZipFile(f"{folder}/{name}", "w") as wheel:
        wheel.write("greeter.py")
        wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\\nName: greeter\\nVersion: 1.0")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        wheel.writestr(f"{info}/entry_points.txt", "[console_scripts]\\ngreet = greeter:main\\n")
        wheel.writestr(f"{info}/RECORD", "")
    return name
"""
GREETER = '''\
import argparse

def greeting(name: str) -> str:
    """A greeting for one person."""
    return f"Hello, {name}"

def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("name")
    parser.add_argument("--version", action="version", version="1.0")
    print(greeting(parser.parse_args().name))
'''
PYPROJECT = """\
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]

[project]
name = "greeter"
version = "1.0"
requires-python = ">=3.9"
scripts = { greet = "greeter:main" }
"""
PYTHON_TEST = """\
import unittest, greeter

class Greeting(unittest.TestCase):
    def test_names_the_person(self):
        self.assertEqual(greeter.greeting("Ada"), "Hello, Ada")
"""
PAPERS = {"LICENSE": "MIT\n", "CHANGELOG.md": "# 1.0\n", ".gitignore": "build\n"}


def sandbox_settings(**changes):
    """Offline settings with these changes. Skips the test where no sandbox works."""
    if not _sandbox_works():
        needs.lacking("a working bubblewrap")
    return replace(OFFLINE, **changes)


def readme(**sections):
    """A README with a block of code under each heading. Code is text or (language, text)."""
    parts = ["# Greeter\n"]
    for heading, code in sections.items():
        language, text = ("sh", code) if isinstance(code, str) else code
        parts.append(f"## {heading.title()}\n\n```{language}\n{text}\n```\n")
    return "\n".join(parts)


def python_project(**sections):
    """The files of a Python command-line tool. `sections` change its README."""
    told = {"install": "pip install greeter", "usage": "greet Ada", "tests": "python -m unittest"}
    return PAPERS | {
        "README.md": readme(**told | sections),
        "pyproject.toml": PYPROJECT,
        "backend.py": BACKEND,
        "greeter.py": GREETER,
        "test_greeter.py": PYTHON_TEST,
    }


def node_project(scripts=None, **sections):
    """The files of a Node library. `sections` change its README."""
    usage = ("js", "const greet = require('greeter')\nconsole.log(greet('Ada'))")
    told = {"install": "npm install greeter", "usage": usage, "tests": "npm test"}
    manifest = {"name": "greeter", "version": "1.0.0", "main": "index.js"}
    manifest["scripts"] = {"test": "node test.js"} | (scripts or {})
    return PAPERS | {
        "README.md": readme(**told | sections),
        "package.json": json.dumps(manifest, indent=2),
        "index.js": "// A greeting for one person.\nmodule.exports = (name) => `Hello, ${name}`\n",
        "test.js": "require('assert').equal(require('./index.js')('Ada'), 'Hello, Ada')\n",
    }


def make_project(run, test="true"):
    """The files of an application whose `make run` installs it and then runs `run`."""
    return PAPERS | {
        "README.md": readme(start="make run", tests="make test"),
        "Makefile": f"run: .venv\n\t{run}\n\ntest: .venv\n\t{test}\n\n"
        ".venv:\n\tpython3 -m venv --without-pip .venv\n"
        "\ttest ! -f requirements.txt || .venv/bin/pip install -r requirements.txt\n",
        "test_site.py": "",
    }


@cache
def _sandbox_works():
    try:
        with tempfile.TemporaryDirectory() as empty, open_sandbox(Path(empty), OFFLINE):
            return True
    except SandboxUnavailable:
        return False
