import io
import runpy
import ssl
import tarfile
from contextlib import chdir, contextmanager

import pytest

from reviews.evidence.sandbox.registries import Mirror, Registries
from tests.support import needs
from tests.support.cases import write_files
from tests.support.git import _self_signed
from tests.support.loopback import Handler, listen
from tests.support.projects import python_project

pytestmark = pytest.mark.slow

LOGIN = "Basic YWRhOmh1bnRlcjI="  # ada:hunter2


class Site(Handler):
    def do_GET(self):
        self.server.asked.append((self.path, self.headers["Authorization"]))
        kind, body = self.server.pages.get(self.path, ("text/plain", b"hello"))
        self.reply(200, body, {"Content-Type": kind})


@contextmanager
def site(tls=None):
    with listen(Site, tls) as server:
        server.asked, server.pages = [], {}
        server.address = f"127.0.0.1:{server.server_port}"
        yield server


@pytest.fixture
def tls(tmp_path):
    """A server's TLS context, and the certificate to trust."""
    certificate, key = _self_signed(tmp_path)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context, certificate.read_text()


def fetch(url):
    """A script that asks the proxy for a URL, even a loopback one."""
    program = f"import urllib.request as web; print(web.urlopen({url!r}).read().decode())"
    return f'no_proxy= NO_PROXY= python3 -c "{program}"'


def log(run):
    return [(contact.host, contact.answer, contact.registry) for contact in run.contacts]


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_service_of_the_host_is_blocked_and_logged(sandbox, scheme):
    with site() as service:
        run = sandbox(allowed_hosts=("127.0.0.1",)).run(fetch(f"{scheme}://{service.address}/"))
    assert "403" in run.output
    assert (log(run), service.asked) == ([(service.address, "blocked", False)], [])


def test_a_wildcard_never_leads_to_the_hosts_loopback(sandbox):
    with site() as service:
        address = f"localhost:{service.server_port}"
        run = sandbox(allowed_hosts=(f"*:{service.server_port}",)).run(fetch(f"http://{address}/"))
    assert (log(run), service.asked) == ([(address, "blocked", False)], [])


def test_a_named_host_and_port_is_reached_with_the_operators_certificate(sandbox, tls):
    context, certificate = tls
    with site(context) as service:
        trusting = Registries(certificates=certificate)
        box = sandbox(allowed_hosts=(service.address,), registries=trusting)
        run = box.run(fetch(f"https://{service.address}/"))
    assert (run.output, log(run)) == ("hello\n", [(service.address, "allowed", False)])


def test_pip_installs_from_a_mirror_whose_password_stays_outside(sandbox, tls, tmp_path):
    with chdir(write_files(tmp_path / "source", python_project())):
        wheel = runpy.run_path("backend.py")["build_wheel"](tmp_path)
    context, certificate = tls
    with site(context) as index:
        link = f'<a href="https://{index.address}/team/files/{wheel}">{wheel}</a>'
        index.pages["/team/simple/greeter/"] = ("text/html", link.encode())
        index.pages[f"/team/files/{wheel}"] = ("application/zip", (tmp_path / wheel).read_bytes())
        mirror = Mirror.at(f"https://ada:hunter2@{index.address}/team/simple")
        box = sandbox(registries=Registries(python=(mirror,), certificates=certificate))
        run = box.run(
            "python3 -m venv ~/v && ~/v/bin/pip install greeter && ~/v/bin/greet Ada; env"
        )
        assert {login for _, login in index.asked} == {LOGIN}
        box.run(fetch("http://mirror-1.invalid/account"))
        assert index.asked[-1] == ("/account", None)
    assert "Hello, Ada" in run.output
    assert log(run) == [(index.address, "allowed", True)]
    assert "hunter2" not in run.output
    assert LOGIN.split()[1] not in run.output


def test_npm_installs_from_a_mirror(sandbox, tmp_path):
    needs.program("npm")
    files = {"package.json": {"name": "dep", "version": "1.0.0"}, "index.js": "exports.n = 42"}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.add(write_files(tmp_path / "package", files), "package")
    with site() as index:
        release = files["package.json"] | {"dist": {"tarball": f"http://{index.address}/dep.tgz"}}
        page = {"name": "dep", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": release}}
        index.pages = {"/dep": ("", page), "/dep.tgz": ("application/gzip", packed.getvalue())}
        box = sandbox(registries=Registries(node=Mirror(f"http://{index.address}/", "Bearer t")))
        run = box.run("""cd $SCRATCH && npm install dep && node -p 'require("dep").n'""")
    assert run.output.endswith("42\n")
    assert log(run) == [(index.address, "allowed", True)]
    assert {login for _, login in index.asked} == {"Bearer t"}
