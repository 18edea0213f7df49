"""Outside services, such as a model, that the proxy calls for a step with a key it never sees."""

import threading
from collections.abc import Mapping
from typing import Annotated
from urllib.parse import unquote, urlsplit

import requests
from pydantic import Field, SecretStr, StringConstraints

from scoring.formats.schema import Format

ANSWER_SECONDS = 300
MAX_ANSWER_BYTES = 64 * 1024 * 1024
_NOT_PASSED_ON = ("host", "authorization", "accept-encoding", "connection", "content-length")

Variable = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_]\w*$")]


class Service(Format):
    """`key` is the header's whole value. In a variable, `{url}` is the address to call instead."""

    url: Annotated[str, StringConstraints(pattern=r"^https?://[^/@\s]+(/\S*)?$")]
    header: Annotated[str, StringConstraints(pattern=r"^[\w-]+$")]
    key: SecretStr = Field(min_length=8)
    variables: dict[Variable, str] = {}


class Services:
    """The services of one run, under stand-in names, with one allowance of requests."""

    def __init__(
        self, services: Mapping[str, Service] | None = None, max_requests: int = 0
    ) -> None:
        self.by_host = {f"{name}.service.invalid": each for name, each in (services or {}).items()}
        self._allowance = threading.Semaphore(max_requests)

    @property
    def variables(self) -> dict[str, str]:
        variables = {}
        for host, service in self.by_host.items():
            url = f"http://{host}{urlsplit(service.url).path.rstrip('/')}"
            for name, value in service.variables.items():
                variables[name] = value.replace("{url}", url)
        return variables

    def call(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes
    ) -> tuple[int, str, bytes]:
        """The status, type and body of the answer. Raises `PermissionError` past the allowance."""
        asked = urlsplit(url)
        service = self.by_host[asked.netloc]
        real = urlsplit(service.url)
        key = service.key.get_secret_value()
        is_under_its_path = f"{asked.path}/".startswith(f"{real.path.rstrip('/')}/")
        if not is_under_its_path or ".." in unquote(unquote(asked.path)):
            raise ValueError(url)
        if not self._allowance.acquire(blocking=False):
            raise PermissionError(url)
        dropped = (*_NOT_PASSED_ON, "transfer-encoding", "range", service.header.lower())
        passed = {k: v for k, v in headers.items() if k.lower() not in dropped}
        with requests.request(
            method,
            asked._replace(scheme=real.scheme, netloc=real.netloc).geturl(),
            headers=passed | {service.header: key},
            data=body,
            auth=lambda request: request,  # or requests would add the operator's ~/.netrc
            allow_redirects=False,
            stream=True,
            timeout=ANSWER_SECONDS,
        ) as response:
            answer = b""
            for chunk in response.iter_content(1024 * 1024):
                if len(answer := answer + chunk) > MAX_ANSWER_BYTES:
                    raise ConnectionError(url)
        # A service may repeat the key, as in an error.
        answer = answer.replace(key.split()[-1].encode(), b"[key]")
        return response.status_code, response.headers.get("Content-Type", ""), answer
