"""What exists inside the sandbox: its folders, its variables, and the command that builds them."""

import os
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

import yaml

from reviews.execution.sandbox import inside
from reviews.execution.sandbox.inside.calls import INTERFACE_ADDRESS, RESOLVER
from reviews.execution.sandbox.network.proxy import Proxy
from reviews.execution.sandbox.registries import CERTIFICATE_VARIABLES, PYTHON, ask
from reviews.execution.sandbox.settings import MEGABYTE, Settings

# All that a step can write to is under /tmp, so that one size limit holds it.
HOME = "/tmp/newcomer"
CHECKOUT = f"{HOME}/checkout"
SCRATCH = f"{HOME}/scratch"
VIRTUALENV = f"{HOME}/.virtualenv"
TOOLS = f"{HOME}/.tools"
CERTIFICATES = "/etc/sandbox-certificates.pem"
# Python packages of Rocky's own, on no search path, for the sandbox itself and for packets.
LIBRARIES = "/opt/rocky"
IMAGE = f"{LIBRARIES}/image"
PROGRAMS = f"{LIBRARIES}/bin"
# A link to the folder that Node is installed in, whose headers node-gyp would otherwise download.
NODE_FOLDER = "/tmp/.node"
# An interactive shell would otherwise read its history, which is a decoy.
HISTORY = "/tmp/.history"
_SYSTEM_CERTIFICATES = Path("/etc/ssl/certs/ca-certificates.crt")
_SUPERVISE = (
    f"import sys; sys.path.append({LIBRARIES!r}); from inside.supervisor import main; main()"
)

NODE_REGISTRY_VARIABLES = (
    "npm_config_registry",
    "pnpm_config_registry",
    "YARN_NPM_REGISTRY_SERVER",
    "BUN_CONFIG_REGISTRY",
)

NOBODY = "65534"
SHARED_MEMORY = 64 * MEGABYTE

# Never a whole prefix: its etc/ can hold credentials, and ~/.local/share holds people's data.
PREFIX_PARTS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include")
GO_PARTS = ("pkg", "src", "go.env", "VERSION")
SYSTEM_PREFIXES = (Path("/"), Path("/usr"), Path("/usr/local"))
SYSTEM_DATA = (
    "/usr/share",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/mime.types",
    "/etc/os-release",
    "/etc/protocols",
    "/etc/services",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
)


def toolchains(settings: Settings) -> list[Path]:
    """Install prefixes outside the system's own: the operator's, and each language's."""
    prefixes = dict.fromkeys([*settings.tools, *_language_prefixes(), PYTHON.parents[1]])
    return [prefix for prefix in prefixes if prefix not in SYSTEM_PREFIXES]


def generated_files(certificates: str, *, is_watched: bool) -> dict[str, str]:
    files = {
        "/etc/passwd": f"newcomer:x:1000:1000::{HOME}:/bin/bash\n",
        "/etc/group": "newcomer:x:1000:\n",
        "/etc/hosts": "127.0.0.1 localhost sandbox\n::1 ip6-localhost\n",
        "/etc/bash.bashrc": f"HISTFILE={HISTORY}\n",
        CERTIFICATES: certificates,
    }
    for module in Path(inside.__path__[0]).glob("*.py"):
        files[f"{LIBRARIES}/inside/{module.name}"] = module.read_text(encoding="utf-8")
    if is_watched:
        files["/etc/resolv.conf"] = f"nameserver {RESOLVER[0]}\n"
        # Some clients heed none of the variables that name a bundle.
        if _SYSTEM_CERTIFICATES.is_file() and not _SYSTEM_CERTIFICATES.is_symlink():
            files[str(_SYSTEM_CERTIFICATES)] = certificates
    return files


def command(
    bubblewrap: str, settings: Settings, files: Mapping[str, int], image: Path | None
) -> list[str]:
    """The command that starts a sandbox. `files` maps paths inside to descriptors of content."""
    shown = list(_read_only(settings))
    generated = []
    for path, descriptor in files.items():
        mode = "0755" if path.startswith(PROGRAMS) else "0644"
        generated += ["--perms", mode, "--ro-bind-data", str(descriptor), path]
    is_root = os.geteuid() == 0
    ours = {f"{LIBRARIES}/yaml": yaml.__path__[0]} | ({IMAGE: str(image)} if image else {})
    from_the_host = []
    as_laid_out = []
    for path, source in ours.items():
        from_the_host += ["--ro-bind", source, path]
        as_laid_out += ["--ro-bind", path, path]
    sandbox = [
        *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
        *("--new-session", "--as-pid-1", "--clearenv"),
        *("--uid", "1000", "--gid", "1000", "--hostname", "sandbox"),
        *("--size", str(settings.disk_mb * MEGABYTE), "--tmpfs", "/tmp"),
        *("--symlink", "/tmp", "/var/tmp"),
        *shown,
        *(as_laid_out if is_root else from_the_host),
        *generated,
        *("--proc", "/proc", "--dev", "/dev", "--size", str(SHARED_MEMORY), "--tmpfs", "/dev/shm"),
        *("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"),
        *(str(PYTHON), "-I", "-S", "-c", _SUPERVISE),
    ]
    if not is_root:
        return [bubblewrap, *sandbox]
    # A namespace that root makes is still root's: it reads root's files and has no process limit.
    # So root only lays the folders out where nobody can reach them, and nobody makes the sandbox.
    return [
        *(bubblewrap, "--dir", "/tmp", *shown, "--ro-bind", bubblewrap, "/bwrap"),
        *("--dir", "/opt", "--dir", LIBRARIES, *from_the_host),
        *("--bind", "/proc", "/proc", "--dev", "/dev"),
        *("--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"),
        *("setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups", "--inh-caps=-all"),
        *("/bwrap", *sandbox),
    ]


def environment(settings: Settings, proxy: Proxy) -> dict[str, str]:
    """Every variable that a step starts with."""
    upstream = proxy.upstream
    path = [
        f"{VIRTUALENV}/bin",
        f"{HOME}/.local/bin",
        f"{HOME}/.cargo/bin",
        f"{HOME}/go/bin",
        f"{SCRATCH}/node_modules/.bin",
        f"{TOOLS}/bin",
        *(f"{prefix}/bin" for prefix in toolchains(settings)),
        "/usr/local/bin:/usr/bin:/bin",
    ]
    variables = {
        "HOME": HOME,
        "USER": "newcomer",
        "LANG": "C.UTF-8",
        "TERM": "dumb",
        "HISTFILE": HISTORY,
        "PATH": ":".join(path),
        "CHECKOUT": CHECKOUT,
        "SCRATCH": SCRATCH,
        "PYTHONUNBUFFERED": "1",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_TRUSTED_HOST": " ".join(upstream.stand_ins),
        # These would download another interpreter or compiler, from a host that is no registry.
        "UV_PYTHON": PYTHON.name,
        "UV_PYTHON_DOWNLOADS": "never",
        "GOTOOLCHAIN": "local",
        "NODE_USE_ENV_PROXY": "1",
        "npm_config_prefix": f"{HOME}/.local",
        "npm_config_nodedir": NODE_FOLDER,
        "npm_config_audit": "false",
        "npm_config_fund": "false",
        "npm_config_update_notifier": "false",
        "npm_config_yes": "true",
    }
    for name, value in (
        ("http_proxy", f"http://127.0.0.1:{proxy.port}"),
        ("https_proxy", f"http://127.0.0.1:{proxy.port}"),
        ("no_proxy", f"localhost,127.0.0.1,::1,0.0.0.0,sandbox,{INTERFACE_ADDRESS}"),
    ):
        variables[name] = variables[name.upper()] = value
    registries = upstream.registries
    if registries.certificates or proxy.sink:
        variables |= dict.fromkeys(CERTIFICATE_VARIABLES, CERTIFICATES)
    if registries.python:
        main, *extra = map(upstream.url_inside, registries.python)
        variables["PIP_INDEX_URL"] = variables["UV_DEFAULT_INDEX"] = main
        variables["PIP_EXTRA_INDEX_URL"] = " ".join(extra)
        if main.rstrip("/") != registries.default_index:
            # Poetry has no such setting of its own. A plugin reads this one.
            variables["PDM_PYPI_URL"] = variables["POETRY_PYPI_MIRROR_URL"] = main
        if main.startswith("http://"):
            variables["PDM_PYPI_VERIFY_SSL"] = "false"  # Otherwise it skips an index with no TLS.
    if registries.node:
        variables |= dict.fromkeys(NODE_REGISTRY_VARIABLES, upstream.url_inside(registries.node))
    return {name: value for name, value in variables.items() if value}


@cache
def node_folder() -> str:
    """Where this machine's Node is installed, or nothing if it has none."""
    return ask(os.environ, "node", "-p", "path.resolve(process.execPath, '../..')")


@cache
def _language_prefixes() -> tuple[Path, ...]:
    # Each is asked, because what is on the PATH may be a version manager's shim.
    rust = ask(os.environ, "rustc", "--print", "sysroot")
    go = ask(os.environ, "go", "env", "GOROOT")
    return tuple(Path(root) for root in (node_folder(), rust, go) if root)


def _read_only(settings: Settings) -> Iterator[str]:
    parts = []
    for prefix in (*SYSTEM_PREFIXES, *toolchains(settings)):
        parts += [prefix / part for part in PREFIX_PARTS]
        if (prefix / "go.env").exists():
            parts += [prefix / part for part in GO_PARTS]
    for path in filter(Path.exists, [*parts, *map(Path, SYSTEM_DATA)]):
        # Left to itself, bubblewrap makes parent folders that only their owner can enter.
        for parent in reversed(path.parents[:-1]):
            yield from ("--dir", str(parent))
        if path.is_symlink() and path in parts:
            yield from ("--symlink", str(path.readlink()), str(path))
        else:
            yield from ("--ro-bind", str(path), str(path))
