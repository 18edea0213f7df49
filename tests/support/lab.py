"""Made-up tools, and protocols for them."""

from reviews.lab.engine.recipe import Recipe, Source
from reviews.lab.engine.runner import run_protocol
from reviews.lab.engine.settings import lab_settings
from tests.support import needs
from tests.support.projects import sandbox_settings

INSTALL = """version = 1
[install]
steps = ['install -D "$CHECKOUT/tool" ~/.local/bin/tool']
"""


def require_a_lab():
    sandbox_settings()
    needs.program("strace")


def check(run, more="", claim="c1"):
    return f"[[checks]]\nclaim = '{claim}'\nrun = '''{run}'''\n{more}\n"


def bash(script):
    return f"#!/bin/bash\n{script}\n"


def python(script):
    return f"#!/usr/bin/env python3\nimport base64, os, socket, urllib.request as web\n{script}\n"


def node(script):
    return f"#!/usr/bin/env node\nconst fs = require('fs'), os = require('os')\n{script}\n"


def run_tool(folder, tool, protocol, packet=None, *, asks_about_verbs=False, only=None, **limits):
    require_a_lab()
    (folder / "tool").write_text(tool)
    recipe = Recipe(protocol=Source(text=protocol), packet=packet and Source(text=packet))
    settings = lab_settings(
        {f"ROCKY_DX_{key.upper()}": str(value) for key, value in limits.items()}
    )
    return run_protocol(
        folder,
        recipe,
        {}.__getitem__,
        settings=settings,
        asks_about_verbs=asks_about_verbs,
        only=only,
    )


def seen(report):
    return [(each.kind, each.subject) for each in report.observations]
