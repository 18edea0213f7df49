"""Pieces of bash that prepare the sandbox for a command."""

import re
import shlex

from reviews.execution.reading.project import Project
from reviews.execution.sandbox.layout import VIRTUALENV
from reviews.execution.sandbox.registries import PYTHON

# The same as `python3 -m venv`, which spends five seconds having pip install and compile itself.
_VIRTUALENV = """\
import ensurepip, pathlib, sys, sysconfig, venv, zipfile
home, version = pathlib.Path(sys.argv[1]).absolute(), sysconfig.get_python_version()
venv.create(home, symlinks=True)
folders = [sysconfig.get_config_var("WHEEL_PKG_DIR"), f"{ensurepip.__path__[0]}/_bundled"]
for name in ["pip"] + ["setuptools"] * (sys.version_info < (3, 12)):
    wheels = [w for folder in folders if folder for w in pathlib.Path(folder).glob(f"{name}-*.whl")]
    zipfile.ZipFile(wheels[0]).extractall(home / f"lib/python{version}/site-packages")
for name in ("pip", "pip3", f"pip{version}"):
    (home / "bin" / name).write_text(f'#!/bin/sh\\nexec {home}/bin/python -P -m pip "$@"\\n')
    (home / "bin" / name).chmod(0o755)
"""
# npm 10 runs `prepare` as it packs, though it is told to run no script. No user of a package does.
_WITHOUT_PREPARE = """\
cp -p "$manifest" ~/.manifest && trap 'cp -p ~/.manifest "$manifest"' EXIT
node -e 'const file = process.argv[1], manifest = require(file); delete manifest.scripts?.prepare
require("fs").writeFileSync(file, JSON.stringify(manifest, null, 2))' "$manifest"
"""


def make_virtualenv(folder: str) -> str:
    return shlex.join([str(PYTHON), "-I", "-S", "-c", _VIRTUALENV, folder])


MAKE_VIRTUALENV = make_virtualenv(VIRTUALENV)


def prelude(folder: str, *, restore: str, save: str = "") -> str:
    """The start of a script that runs in `folder`, as if typed after the earlier ones.

    `restore` brings back what they left in the shell, and `save` is run when this one ends.
    """
    lines = ["export PACKAGE=${PACKAGE:-~/package.tgz}", f"cd {folder} || exit", restore]
    if save:
        lines.append(f"trap {shlex.quote(save)} EXIT")
    return "\n".join(lines) + "\n"


def pack_script(project: Project) -> str:
    """Makes `$PACKAGE`. Only a workspace's own manager can name its members' versions."""
    package = project.package
    folder = f'"$CHECKOUT"/{shlex.quote(package.folder if package else ".")}'
    if package and package.private:  # It may be published from the folder that its build fills.
        folder = f'"$(dirname "$(ls {folder}/{{dist/,}}package.json 2>/dev/null | head -1)")"'
    pack = f"npm pack --ignore-scripts {folder}"
    refers = package and re.search(r'"(workspace|catalog):', project.text(package.path))
    if refers and project.node_manager == "pnpm":
        own = f"pnpm --dir {folder} pack --config.ignore-scripts=true --pack-destination ~/p"
        pack = f"( {own} || {pack} )"
    script = f"mkdir -p ~/p && cd ~/p && {pack} && mv ./*.tgz ~/package.tgz"
    if package and '"prepare"' in project.text(package.path):
        return f"manifest={folder}/package.json\n{_WITHOUT_PREPARE}{script}"
    return script
