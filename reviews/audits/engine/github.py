"""GitHub's REST API: the check runs of a commit, and the tarball of a private repository."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import IO, Literal
from urllib.parse import quote, urljoin, urlsplit

import requests

from scoring.formats import InputError
from scoring.formats.schema import Format

API_URL = "https://api.github.com"
TIMEOUT_SECONDS = 30
MAX_PAGES = 10
MAX_REDIRECTS = 5
MAX_RETRIES = 2
MAX_WAIT_SECONDS = 60
MAX_TARBALL_BYTES = 500 * 1024 * 1024

_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_REPOSITORY = re.compile(r"[\w-]+/(?!\.+$)[\w.-]+", re.ASCII)
_TEST_JOB = re.compile(r"(?i)(?<![a-z])(tests?|testing|pytest|unittests?|tox|jest|vitest)(?![a-z])")


class GitHubError(InputError):
    """GitHub refused or failed. The message never holds a token or a signed URL."""


class CheckRun(Format):
    name: str
    status: str
    conclusion: str | None = None
    url: str | None = None


class CiEvidence(Format):
    """The check runs of one commit. Anything short of `passed` is no evidence, and says why."""

    commit: str
    status: Literal["passed", "unavailable"]
    reason: str | None = None
    runs: tuple[CheckRun, ...] = ()

    @property
    def test_runs(self) -> list[CheckRun]:
        """The successful runs of a passing commit whose names say that they ran tests."""
        runs = self.runs if self.status == "passed" else ()
        return [run for run in runs if run.conclusion == "success" and _TEST_JOB.search(run.name)]


def is_repository_name(name: str) -> bool:
    return bool(_REPOSITORY.fullmatch(name))


def repository_of(url: str) -> str | None:
    """`owner/name`, if the URL is that of a repository on github.com."""
    found = re.fullmatch(r"(?i)https://(?:www\.)?github\.com/([^/]+/[^/]+?)(?:\.git)?/?", url)
    return found[1] if found and is_repository_name(found[1]) else None


class GitHub:
    """A client. The token goes only to `api_url`, and never along a redirect to another origin."""

    def __init__(
        self,
        api_url: str = API_URL,
        *,
        token: str | None = None,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        if token and not re.fullmatch(r"[!-~]+", token):
            raise GitHubError("The GitHub token holds a space or a character that no token has.")
        self._api_url = api_url.rstrip("/")
        self._token = token
        self._sleep = sleep

    def ci_evidence(self, repository: str, commit: str) -> CiEvidence:
        """The evidence for a full commit hash. A failure to get it is `unavailable`, not raised."""
        try:
            runs = tuple(self._check_runs(repository, commit))
        except GitHubError as error:
            return CiEvidence(commit=commit, status="unavailable", reason=str(error))
        conclusions = {run.conclusion for run in runs} - {"skipped", "neutral"}
        if conclusions == {"success"}:
            return CiEvidence(commit=commit, status="passed", runs=runs)
        if not conclusions:
            reason = "No check ran on this commit."
        elif conclusions <= {"success", None}:
            reason = "Some checks have not finished."
        else:
            reason = "Some checks did not pass."
        return CiEvidence(commit=commit, status="unavailable", reason=reason, runs=runs)

    def download_tarball(
        self, repository: str, ref: str, into: IO[bytes], *, max_bytes: int = MAX_TARBALL_BYTES
    ) -> None:
        """Write a ref's gzipped tarball ("" is the default branch), or raise `GitHubError`."""
        url = f"{self._url(repository)}/tarball/{quote(ref, safe='')}".removesuffix("/")
        with self._get(url) as response:
            for chunk in response.iter_content(64 * 1024):
                max_bytes -= len(chunk)
                if max_bytes < 0:
                    raise GitHubError(f"{repository}: the tarball is larger than Rocky accepts.")
                into.write(chunk)

    def _check_runs(self, repository: str, commit: str) -> Iterator[CheckRun]:
        url = f"{self._url(repository)}/commits/{quote(commit, safe='')}/check-runs?per_page=100"
        for _ in range(MAX_PAGES):
            with self._get(url) as response:
                try:
                    yield from [
                        CheckRun(
                            name=run["name"],
                            status=run["status"],
                            conclusion=run["conclusion"],
                            url=run.get("html_url"),
                        )
                        for run in response.json()["check_runs"]
                        if run["head_sha"] == commit
                    ]
                except (ValueError, KeyError, TypeError):
                    raise GitHubError("GitHub's answer is not a list of check runs.") from None
            if "next" not in response.links:
                return
            url = response.links["next"]["url"]
        raise GitHubError(f"The commit has more than {MAX_PAGES} pages of check runs.")

    def _url(self, repository: str) -> str:
        if not is_repository_name(repository):
            raise GitHubError(f"{repository!r} is not a repository's name, such as acme/tool.")
        return f"{self._api_url}/repos/{repository}"

    @contextmanager
    def _get(self, url: str) -> Iterator[requests.Response]:
        try:
            with self._follow(url) as response:
                if response.status_code != HTTPStatus.OK:
                    raise GitHubError(_refusal(response))
                yield response
        except requests.RequestException as error:
            # Its text is dropped: it names the URL, and a tarball's URL holds a token of its own.
            raise GitHubError(f"GitHub could not be reached ({type(error).__name__}).") from None

    def _follow(self, url: str) -> requests.Response:
        for _ in range(MAX_REDIRECTS):
            response = self._patiently(url)
            if not response.is_redirect:
                return response
            response.close()
            url = urljoin(url, response.headers["Location"])
        raise GitHubError("GitHub redirected too often.")

    def _patiently(self, url: str) -> requests.Response:
        retries = MAX_RETRIES
        while True:
            response = requests.get(
                url,
                headers=_HEADERS,
                auth=self._authorize,
                allow_redirects=False,
                stream=True,
                timeout=TIMEOUT_SECONDS,
            )
            wait = _wait(response)
            if wait is None or wait > MAX_WAIT_SECONDS or not retries:
                return response
            response.close()
            retries -= 1
            self._sleep(wait)

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._token and urlsplit(request.url or "")[:2] == urlsplit(self._api_url)[:2]:
            request.headers["Authorization"] = f"Bearer {self._token}"
        return request


def _wait(response: requests.Response) -> float | None:
    """The seconds until a rate limit lifts, or None if the response is not about one."""
    if response.status_code not in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS):
        return None
    headers = response.headers
    if headers.get("Retry-After", "").isdecimal():
        return int(headers["Retry-After"])
    reset = headers.get("X-RateLimit-Reset", "")
    if headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
        return max(1, int(reset) - time.time())
    return 60 if response.status_code == HTTPStatus.TOO_MANY_REQUESTS else None


def _refusal(response: requests.Response) -> str:
    if (wait := _wait(response)) is not None:
        return f"GitHub's rate limit was reached. Try again in {wait:.0f} s."
    if response.status_code == HTTPStatus.UNAUTHORIZED:
        return "GitHub did not accept the token."
    if response.status_code in (HTTPStatus.NOT_FOUND, HTTPStatus.UNPROCESSABLE_ENTITY):
        return "GitHub has no such repository or commit, or does not let Rocky see it."
    return f"GitHub answered with status {response.status_code}."
