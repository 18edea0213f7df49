"""Running git so that it obeys only Rocky."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from reviews.evidence.snapshots.limits import MB, Meter, amount
from scoring.formats import InputError

MAX_OUTPUT = 500 * MB

# All that git inherits: how to find programs, trust servers and reach the network.
_INHERITED = (
    *("PATH", "GIT_EXEC_PATH", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy", "NO_PROXY", "no_proxy"),
)
_ENVIRONMENT = {
    "LC_ALL": "C",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
    # A local partial clone would fetch what it lacks, with a command that its config names.
    "GIT_NO_LAZY_FETCH": "1",
}
_SETTINGS = (
    *("-c", f"core.hooksPath={os.devnull}"),
    *("-c", "core.quotePath=false"),
    *("-c", "fetch.unpackLimit=1"),  # one pack, whose growth is cheap to measure
    *("-c", "gc.auto=0"),
    *("-c", "maintenance.auto=false"),
    *("-c", "http.followRedirects=false"),
    *("-c", "http.lowSpeedLimit=1"),
    *("-c", "http.lowSpeedTime=120"),
)


class GitError(InputError):
    """Git ran and failed. The message is its own."""


class Git:
    """A scratch repository with no working tree, so no checkout, filter or hook can happen."""

    def __init__(self, home: Path, meter: Meter, *, protocol: str) -> None:
        self.home = home
        self.meter = meter
        self._environment = {
            **{key: os.environ[key] for key in _INHERITED if key in os.environ},
            **_ENVIRONMENT,
            "HOME": str(home),  # keeps the user's .netrc from curl
            "GIT_DIR": str(home / "repository"),
            "GIT_ALLOW_PROTOCOL": protocol,
        }
        self.run("init", "--bare", "--template=")

    def run(self, *args: str, env: Mapping[str, str] | None = None) -> str:
        with self.output(*args, env=env) as output:
            return output.read().decode(errors="replace").strip()

    @contextmanager
    def output(
        self,
        *args: str,
        feed: bytes = b"",
        env: Mapping[str, str] | None = None,
        limit: int = MAX_OUTPUT,
        too_much: str = "git printed more than can be read",
    ) -> Iterator[IO[bytes]]:
        """Run git to its end and give what it printed, as a file.

        Past `limit` bytes it is stopped, and `too_much` is the error.
        """
        with (
            tempfile.TemporaryFile(dir=self.home) as stdin,
            tempfile.TemporaryFile(dir=self.home) as stdout,
            tempfile.TemporaryFile(dir=self.home) as stderr,
            _tied_group() as group,
        ):
            stdin.write(feed)
            stdin.seek(0)
            process = subprocess.Popen(
                ["git", *_SETTINGS, *args],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=self.home,
                env={**self._environment, **(env or {})},
                process_group=group,
            )
            try:
                while process.returncode is None:
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(0.02)
                    if os.fstat(stdout.fileno()).st_size > limit:
                        raise InputError(too_much)
                    self._check_download()
            finally:
                if process.returncode is None:
                    os.killpg(group, signal.SIGKILL)  # with the helpers that it started
                    process.wait()
            if process.returncode:
                stderr.seek(0)
                raise GitError(_complaint(stderr.read(MB)))
            stdout.seek(0)
            yield stdout

    def _check_download(self) -> None:
        size = 0
        for pack in self.home.glob("repository/objects/pack/*"):
            with suppress(FileNotFoundError):  # git renames a pack when it is whole
                size += pack.stat().st_size
        if size > (limit := self.meter.limits.download):
            raise InputError(f"the download is larger than the limit of {amount(limit)}")
        self.meter.tick(f"{amount(size)} received" if size >= MB else "")


@contextmanager
def _tied_group() -> Iterator[int]:
    """A process group that ends with this block, or with this process however that ends.

    Its leader waits on a pipe that only this process holds open, and then kills them all.
    """
    command = ["/bin/sh", "-c", "read _; kill -s KILL 0"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env={}, process_group=0) as leader:
        yield leader.pid


def _complaint(stderr: bytes) -> str:
    lines = stderr.decode(errors="replace").splitlines()
    causes = [line.partition(": ")[2] for line in lines if line.startswith(("fatal: ", "error: "))]
    return "".join(filter(str.isprintable, causes[0][:300])) if causes else "git failed"
