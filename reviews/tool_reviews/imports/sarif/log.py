"""The parts of a SARIF log that Rocky reads.

A scanner's own fingerprints are not among them: secret scanners keep names and e-mail addresses
there.
"""

from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from reviews.tool_reviews.imports.base import Foreign
from scoring.formats.schema import Lower

Level = Literal["error", "warning", "note", "none"]
Position = Annotated[int, Field(lt=2**31)]
NO_INDEX = -1


class _Part(Foreign):
    model_config = ConfigDict(alias_generator=to_camel)


class Text(_Part):
    text: str = ""


class Message(Text):
    id: str = ""
    markdown: str = ""
    arguments: tuple[str, ...] = ()


class Reference(_Part):
    id: str = ""
    index: int = NO_INDEX


class RuleReference(Reference):
    tool_component: Reference | None = None


class Relationship(_Part):
    target: Reference


class Configuration(_Part):
    level: Lower[Level] | None = None


class Labels(_Part):
    """Free-form properties, which each tool fills as it likes."""

    tags: Any = None
    cwe: Any = None
    category: Any = None


class Rule(_Part):
    id: str = ""
    name: str = ""
    short_description: Text | None = None
    message_strings: dict[str, Text] = {}
    default_configuration: Configuration | None = None
    relationships: tuple[Relationship, ...] = ()
    properties: Labels | None = None


class Component(_Part):
    name: str = ""
    rules: tuple[Rule, ...] = ()
    global_message_strings: dict[str, Text] = {}


class Tool(_Part):
    driver: Component
    extensions: tuple[Component, ...] = ()

    @cached_property
    def rules(self) -> dict[str, Rule]:
        rules: dict[str, Rule] = {}
        for part in (*self.extensions, self.driver):
            rules |= {rule.id: rule for rule in part.rules}
        return rules


class ArtifactLocation(_Part):
    uri: str = ""
    uri_base_id: str = ""
    index: int = NO_INDEX


class Artifact(_Part):
    location: ArtifactLocation | None = None


class Region(_Part):
    start_line: Position = 0
    start_column: Position = 0
    end_line: Position = 0
    snippet: Text | None = None


class PhysicalLocation(_Part):
    artifact_location: ArtifactLocation | None = None
    region: Region | None = None


class Location(_Part):
    physical_location: PhysicalLocation | None = None


class Suppression(_Part):
    status: Lower[str] = "accepted"


class Result(_Part):
    rule_id: str = ""
    rule_index: int = NO_INDEX
    rule: RuleReference | None = None
    kind: Lower[str] = "fail"
    level: Lower[Level] | None = None
    baseline_state: Lower[str] = ""
    message: Message | None = None
    locations: tuple[Location, ...] = ()
    suppressions: tuple[Suppression, ...] = ()
    taxa: tuple[Reference, ...] = ()
    properties: Labels | None = None

    @property
    def stands(self) -> bool:
        suppressed = any(one.status not in ("rejected", "underreview") for one in self.suppressions)
        return self.kind == "fail" and self.baseline_state != "absent" and not suppressed


class Invocation(_Part):
    execution_successful: bool = True


class Scan(_Part):
    tool: Tool
    results: tuple[Result, ...] | None = None
    invocations: tuple[Invocation, ...] = ()
    artifacts: tuple[Artifact, ...] = ()
    original_uri_base_ids: dict[str, ArtifactLocation] = {}

    @property
    def failed(self) -> bool:
        return self.results is None or not all(one.execution_successful for one in self.invocations)


class Log(_Part):
    runs: tuple[Scan, ...] = ()
