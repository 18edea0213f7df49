"""Telling a development dependency of the checkout's, which no user of its package gets."""

import json
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress

from reviews.execution.sandbox.layout import CHECKOUT
from reviews.execution.sandbox.registries import PYTHON
from reviews.lab.engine.watch.trace import Process, Trace

_IN_A_DEPENDENCY = re.compile(rf"{re.escape(CHECKOUT)}/(.*/)?node_modules/.+")
# Given paths, it prints those that lie in a package which only `devDependencies` lead to.
_FOR_DEVELOPMENT = """\
import json, os, pathlib, sys

def reached(starts, keys):
    found, waiting = set(), list(starts)
    while waiting:
        folder = waiting.pop()
        try:
            manifest = dict(json.loads((folder / "package.json").read_bytes()))
        except (TypeError, ValueError):  # Such as a fixture of its tests
            continue
        listed = keys if folder in starts else [k for k in keys if k != "devDependencies"]
        for name in [name for key in listed for name in manifest.get(key) or ()]:
            places = [above / "node_modules" / name for above in (folder, *folder.parents)]
            place = next((p.resolve() for p in places if (p / "package.json").exists()), None)
            if place and place not in found:
                found.add(place)
                waiting.append(place)
    return found

projects = set()
for folder, folders, files in os.walk(sys.argv[1]):
    folders[:] = [name for name in folders if name not in ("node_modules", ".git")]
    if "package.json" in files:
        projects.add(pathlib.Path(folder))
used = ["dependencies", "optionalDependencies", "peerDependencies"]
every, needed = reached(projects, [*used, "devDependencies"]), reached(projects, used)
answer = []
for path in sys.argv[2:]:
    real = pathlib.Path(path).resolve()
    package = next((each for each in (real, *real.parents) if each in every), None)
    if package and package not in needed and "node_modules" in package.parts:
        answer.append(path)
print(json.dumps(answer))
"""


def of_development_dependencies(
    trace: Trace, pids: set[int], output_of: Callable[[str], str]
) -> set[int]:
    """Those of the processes that are such a dependency's program, or its install script's."""
    places = {pid: set(_places(trace, trace.processes[pid])) for pid in pids & {*trace.processes}}
    paths = sorted(set().union(*places.values()))
    if not paths:
        return set()
    script = shlex.join([str(PYTHON), "-I", "-S", "-c", _FOR_DEVELOPMENT, CHECKOUT, *paths[:50]])
    with suppress(ValueError):  # A manifest could not be read, so nothing is excused.
        excused = set(json.loads(output_of(script)))
        return {pid for pid, own in places.items() if own and own <= excused}
    return set()


def _places(trace: Trace, process: Process) -> Iterator[str]:
    """Where in `node_modules` it was started, or else where its program or its script is."""
    folder = trace.folder(process)
    # A package manager runs each install script in its package's folder.
    if _IN_A_DEPENDENCY.fullmatch(folder):
        yield folder
        return
    for word in process.arguments[:2]:
        path = posixpath.normpath(posixpath.join(folder, word.decode(errors="replace")))
        if _IN_A_DEPENDENCY.fullmatch(path):
            yield path
