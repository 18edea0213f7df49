"""Making a command's output fit to publish."""

import re
from collections.abc import Callable, Iterable

from reviews.evidence.terminal import without_codes
from reviews.execution.sandbox.network.log import host_of

TRANSCRIPT_CHARACTERS = 4_000


def without_registries(text: str, addresses: Iterable[str]) -> str:
    """Replace each of these hosts, and any URL on one, with `[registry]`."""
    for name in sorted(addresses, key=len, reverse=True):
        text = re.sub(rf"https?://{re.escape(name)}(?![\w.-])[^\s'\"]*", "[registry]", text)
        # With no port, a loopback name is more likely to be the tool's own.
        if host_of(name) not in ("localhost", "127.0.0.1") or ":" in name:
            text = re.sub(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", "[registry]", text)
    return text


def transcript(output: str, redact: Callable[[str], str]) -> str:
    """The output as plain, redacted text. If it is long, it loses its middle."""
    text = redact(without_codes(output)).replace("\r\n", "\n")
    text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f]", "", text.replace("\r", "\n"))
    if len(text) > TRANSCRIPT_CHARACTERS:
        half = TRANSCRIPT_CHARACTERS // 2 - 3
        # Cut between words, so that no part of a secret is left for a later redaction to miss.
        head = re.sub(r"\S{0,200}\Z", "", text[:half])
        tail = re.sub(r"\A\S{0,200}", "", text[-half:])
        text = f"{head}\n[…]\n{tail}"
    return text.rstrip()
