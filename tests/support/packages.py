"""Made-up packages with READMEs and hashes, on the stand-in registry."""

import base64
import hashlib
import io
import json
import tarfile
import zipfile
from contextlib import contextmanager

from tests.support import registry

README = """\
# Tally

Tally counts 817 kinds of sheep.

```sh
pip install tally
tally --count
```
"""
PROGRAM = "def main():\n    print('{}')\n"


class Shelf:
    def __init__(self, served):
        self.served = served
        self.pages = served.pages

    def wheel(self, version, *, tag="py3-none-any", says="817", readme=README, **listed):
        """Publish one of `tally`, and return the file's name."""
        info = f"tally-{version}.dist-info"
        about = f"Metadata-Version: 2.1\nName: Tally\nVersion: {version}\nSummary: Counts sheep\n"
        files = {
            "tally/__init__.py": PROGRAM.format(says),
            f"{info}/METADATA": f"{about}Description-Content-Type: text/markdown\n\n{readme}",
            f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
            f"{info}/entry_points.txt": "[console_scripts]\ntally = tally:main\n",
            f"{info}/RECORD": "",
        }
        return self.python_file(f"tally-{version}-{tag}.whl", zipped(files), **listed)

    def python_file(self, name, content, **listed):
        self.pages[f"/files/{name}"] = content
        hashes = {"sha256": hashlib.sha256(content).hexdigest()}
        entry = {"filename": name, "url": f"../../files/{name}", "hashes": hashes}
        self.pages.setdefault("/simple/tally/", {"files": []})["files"].append(entry | listed)
        return name

    def tarball(self, name, version, files=None):
        manifest = {"name": name, "version": version, "bin": {"tally": "cli.js"}}
        program = f"#!/usr/bin/env node\nconsole.log('{version}')\n"
        files = {"package.json": json.dumps(manifest), "cli.js": program} | (files or {})
        content = tarred({f"package/{path}": text for path, text in files.items()})
        path = f"/{name}/-/tally-{version}.tgz"
        self.pages[path] = content
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(content).digest()).decode()
        page = self.pages.setdefault("/" + name.replace("/", "%2F"), {"versions": {}})
        listed = {"tarball": self.served.url + path, "integrity": integrity}
        page["versions"][version] = manifest | {"dist": listed}
        page["dist-tags"] = {"latest": version}
        return path


@contextmanager
def serve(monkeypatch):
    """Yield a `Shelf` that this machine's pip and npm are told to use."""
    with registry.serve() as served:
        monkeypatch.setenv("PIP_INDEX_URL", f"{served.url}/simple")
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"{served.url}/simple")
        monkeypatch.setenv("npm_config_registry", f"{served.url}/")
        yield Shelf(served)


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return packed.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for path, text in files.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(text.encode())
            entry.mode = 0o755 if text.startswith("#!") else 0o644
            archive.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()
