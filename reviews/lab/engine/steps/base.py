"""What a kind of step declares, and what the rest of the lab asks of it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence, Set
from decimal import Decimal
from typing import Any

from reviews.lab.engine.forms import TableForm
from reviews.lab.engine.protocol import BasePacket, BaseProtocol
from reviews.lab.engine.report import BaseReport, RunDifference, StepGroup, StepRole
from reviews.lab.engine.serving import Server
from reviews.lab.engine.session import Session

Sections = dict[str, Any]
"""Sections of a results file, by name."""


class StepKind(ABC):
    name: str
    """Its key in a protocol."""
    roles: Sequence[StepRole]
    """The parts that its commands play."""
    gives: Set[str] = frozenset()
    """The sections that it measures. Readers see its steps while one of them is the lab's."""

    # Subclasses of these declare the keys that it adds. Its methods get instances of them.
    protocol_keys: type[BaseProtocol] = BaseProtocol
    packet_keys: type[BasePacket] = BasePacket
    report_keys: type[BaseReport] = BaseReport

    form: TableForm | None = None
    desk_template: str | None = None
    """Its panel on the Lab tab."""

    is_in_a_try = False
    """Whether its key stays in the protocol for a try, which runs no kind's own commands."""

    group: StepGroup
    """Its heading, on the desk and on the public page."""

    @abstractmethod
    def run(self, session: Session, protocol: Any, packet: Any) -> Sections:
        """Run its commands, and return what they measured. `packet` may be `None`."""

    def servers(self, protocol: Any) -> list[Server]:
        """The servers that it offers to every command."""
        return []

    def has_more_to_show(self, report: Any) -> bool:
        """Whether its heading is shown even if it has no commands."""
        return False

    def definitions(self, report: Any) -> dict[str, str]:
        """A digest of each thing that the tool defines, by name. A retest says which changed."""
        return {}

    def is_counted(self, from_the_lab: Set[str], results: Mapping[str, Any]) -> bool:
        """Whether a review still has its measurements, given the sections that hold the lab's."""
        return not self.gives or not self.gives.isdisjoint(from_the_lab)

    def outcomes(self, report: Any) -> dict[str, str]:
        """What a replay must give again besides each command's outcome, by label."""
        return {}

    def figures(self, report: Any) -> dict[str, Sequence[Decimal]]:
        """Numbers that vary from run to run, by label. A replay shows their medians."""
        return {}

    def misreadings(self, published: Any, replayed: Any) -> list[RunDifference]:
        """Differences that `outcomes` cannot show, such as a figure that a lab misread."""
        return []

    def remarks(self, replayed: Any) -> list[str]:
        """What else a replay tells its reader."""
        return []
