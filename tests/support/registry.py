"""A stand-in for pip's and npm's registries, whose packages are made-up shell scripts."""

import io
import json
import tarfile
import time
import zipfile
from contextlib import contextmanager

from reviews.execution.sandbox.registries import Mirror, Registries
from tests.support.loopback import Handler, listen


class Registry:
    def __init__(self, url):
        self.url, self.pages, self.delay = url, {}, 0
        self.wants_a_login = False
        self.registries = Registries(python=(Mirror(f"{url}/simple"),), node=Mirror(f"{url}/"))

    def add_wheel(self, name, version, **programs):
        stem = f"{name.replace('-', '_')}-{version}"
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as wheel:
            about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"
            wheel.writestr(f"{stem}.dist-info/METADATA", about)
            wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
            wheel.writestr(f"{stem}.dist-info/RECORD", "")
            for program, script in programs.items():
                entry = zipfile.ZipInfo(f"{stem}.data/scripts/{program}")
                entry.external_attr = 0o100755 << 16
                wheel.writestr(entry, f"#!/bin/sh\n{script}\n")
        file, index = f"/{stem}-py3-none-any.whl", f"/simple/{name}/"
        self.pages[file] = packed.getvalue()
        self.pages[index] = self.pages.get(index, b"") + f'<a href="{file}">.</a>'.encode()

    def add_tarball(self, name, version, **programs):
        manifest = {"name": name, "version": version, "bin": {p: f"bin/{p}" for p in programs}}
        files = {f"bin/{program}": f"#!/bin/sh\n{script}\n" for program, script in programs.items()}
        with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
            for path, text in (files | {"package.json": json.dumps(manifest)}).items():
                entry = tarfile.TarInfo(f"package/{path}")
                entry.size, entry.mode = len(text), 0o755
                archive.addfile(entry, io.BytesIO(text.encode()))
        self.pages[file := f"/{name}-{version}.tgz"] = packed.getvalue()
        page = self.pages.setdefault(f"/{name}", {"name": name, "versions": {}})
        page["versions"][version] = manifest | {"dist": {"tarball": self.url + file}}
        page["dist-tags"] = {"latest": version}


class _Handler(Handler):
    def do_GET(self):
        registry = self.server.registry
        time.sleep(registry.delay)
        if registry.wants_a_login and not self.headers["Authorization"]:
            self.reply(401)
            return
        found = registry.pages.get(self.path)
        self.reply(200 if found else 404, found or b"", {"Content-Type": "text/html"})


@contextmanager
def serve():
    with listen(_Handler) as server:
        server.registry = Registry(f"http://127.0.0.1:{server.server_port}")
        yield server.registry
