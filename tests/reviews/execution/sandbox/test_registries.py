import os

from reviews.execution.sandbox.registries import Mirror, Registries
from tests.support import needs
from tests.support.cases import write_files

CERTIFICATE = "-----BEGIN CERTIFICATE-----\nQUJD\n-----END CERTIFICATE-----\n"


def test_mirrors_and_certificates_are_read_from_pip_and_npm(tmp_path):
    needs.program("npm")
    files = {
        "pip.conf": "[global]\nindex-url = https://ada:hunter2@py.example.org/simple\n",
        ".npmrc": "registry=https://js.example.org/npm/\n//js.example.org/npm/:_authToken=${T}\n",
        "bundle.pem": f"{CERTIFICATE}-----BEGIN PRIVATE KEY-----\nS0VZ\n",
    }
    write_files(tmp_path, files)
    found = Registries.discover(
        {
            "PATH": os.environ["PATH"],
            "HOME": str(tmp_path),
            "PIP_CONFIG_FILE": str(tmp_path / "pip.conf"),
            "PIP_CERT": str(tmp_path / "bundle.pem"),
            "T": "hunter3",
        }
    )
    assert found.python[0] == Mirror("https://py.example.org/simple", is_private=True)
    assert found.node == Mirror("https://js.example.org/npm/", is_private=True)
    assert {"py.example.org:443", "js.example.org:443"} < set(found.addresses)
    assert CERTIFICATE in found.certificates
    assert "PRIVATE" not in found.certificates
    assert "hunter" not in repr(found)


def test_a_login_in_netrc_only_marks_its_mirror_as_private(tmp_path, monkeypatch):
    write_files(tmp_path, {"netrc": "machine py.invalid login ada password hunter2"})
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    url = "https://py.invalid/simple"
    assert Mirror.at(url) == Mirror(url, is_private=True)
    assert Mirror.at("https://js.invalid/?token=hunter2") == Mirror("https://js.invalid/")
