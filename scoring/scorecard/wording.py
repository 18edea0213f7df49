"""The names that pages and explanations give to the scorecard's parts."""

from decimal import Decimal
from fractions import Fraction

from scoring.exact import to_places

SUBSCORES = {
    "claim": "Claims",
    "performance": "Performance",
    "install": "Install",
    "reliability": "Reliability",
    "docs": "Docs",
    "safety": "Safety",
}

VERDICTS = {
    "works": "Works",
    "safe": "Safe",
    "claims_honest": "Claims honest",
    "provenance": "Provenance",
}

MEANINGS = {
    "REAL": "It does what it claims.",
    "HALF-REAL": "Some of its claims hold, and others that matter do not.",
    "VAPOR": "Its main claims do not hold.",
    "UNPROVEN": "We could not yet show whether it helps, so it has no grade.",
}

QUESTIONS = {
    "works": "Did it do its job when run?",
    "safe": "Is it safe to install and run?",
    "claims_honest": "Does the pitch match the measurements?",
    "provenance": "Does the repository’s history check out?",
}

SAFETY_KINDS = {
    "exfil": "Sends data out",
    "undisclosed_network": "Undisclosed network call",
    "curl_pipe_bash": "Pipes a download into a shell",
    "secret_read": "Reads secrets",
    "other": "Other safety finding",
}


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def figure(value: Fraction | Decimal | int, places: int | None = None) -> str:
    """A number with no exponent and no trailing zeros, rounded half up if `places` is given."""
    if places is not None or isinstance(value, Fraction):
        value = to_places(value, 2 if places is None else places)
    text = f"{Decimal(value):f}"
    return text.rstrip("0").rstrip(".") if "." in text else text
