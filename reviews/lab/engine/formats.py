"""The whole formats of a protocol, a packet and a report: the shared keys, and each kind's."""

from typing import TYPE_CHECKING, Any

from pydantic import create_model

from reviews.lab.engine.forms import NamedForm, RowsForm
from reviews.lab.engine.protocol import BasePacket, BaseProtocol
from reviews.lab.engine.report import BaseReport
from reviews.lab.engine.steps.registry import kinds


def _combine(name: str, base: type[Any], parts: list[type[Any]]) -> type[Any]:
    # Pydantic takes the last base's fields first.
    bases = []
    for part in reversed(parts):
        # One kind's keys may extend another's.
        is_extended = any(other is not part and issubclass(other, part) for other in parts)
        if part is not base and not is_extended:
            bases.append(part)
    return create_model(name, __base__=(*bases, base), __module__=__name__)


if TYPE_CHECKING:  # Code outside a kind's module may use only the shared keys.
    Protocol = BaseProtocol
    Packet = BasePacket
    Report = BaseReport
else:
    Protocol = _combine("Protocol", BaseProtocol, [kind.protocol_keys for kind in kinds()])
    Packet = _combine("Packet", BasePacket, [kind.packet_keys for kind in kinds()])
    Report = _combine("Report", BaseReport, [kind.report_keys for kind in kinds()])

STEP_KEYS = [key for key in Protocol.model_fields if key not in BaseProtocol.model_fields]
ROW_FORMS: dict[str, RowsForm] = {}
"""The forms of the lists in a protocol, by name."""
KEYS_OF_LIST: dict[str, list[str]] = {}
for _kind in kinds():
    if isinstance(_kind.form, RowsForm):
        _keys = [_kind.name, _kind.form.key] if _kind.form.key else [_kind.name]
        ROW_FORMS["_".join(_keys)] = _kind.form
        KEYS_OF_LIST["_".join(_keys)] = _keys
NAMED_FORMS = {kind.name for kind in kinds() if isinstance(kind.form, NamedForm)}
