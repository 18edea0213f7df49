"""What a Python package says of itself in its `METADATA` or `PKG-INFO`."""

import re
from dataclasses import dataclass

from packaging.metadata import parse_email

PATH = r"[^/]+\.dist-info/METADATA"


@dataclass(frozen=True)
class WheelMetadata:
    name: str
    version: str
    summary: str
    licence: str
    readme: str
    readme_type: str
    extras: tuple[str, ...]
    classifiers: tuple[str, ...]


def read(text: str) -> WheelMetadata:
    """What is missing or cannot be read is empty."""
    fields, _ = parse_email(text)
    return WheelMetadata(
        name=fields.get("name", ""),
        version=fields.get("version", ""),
        summary=fields.get("summary", ""),
        licence=fields.get("license_expression") or fields.get("license", ""),
        readme=fields.get("description", ""),
        readme_type=fields.get("description_content_type", "").partition(";")[0].strip().lower(),
        extras=tuple(fields.get("provides_extra", ())),
        classifiers=tuple(fields.get("classifiers", ())),
    )


def programs(entry_points: str) -> list[str]:
    """The names of the programs in the text of an `entry_points.txt`."""
    found = []
    section = ""
    for line in map(str.strip, entry_points.splitlines()):
        if line.startswith("["):
            section = line
        elif section in ("[console_scripts]", "[gui_scripts]"):
            found += re.findall(r"^([\w.-]+) *=", line)
    return found
