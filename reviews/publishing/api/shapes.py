"""The API's requests and responses, as they are validated and documented."""

from collections.abc import Callable
from typing import Any, TypeVar

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiExample, extend_schema_field, extend_schema_serializer
from rest_framework import serializers as s

from reviews.models import Document
from reviews.publishing.content import outline
from scoring.formats.schema import unknown_key

ANY_OBJECT = {"type": "object", "additionalProperties": True}
HASH = "paste the working copy's sha256"
STATES = (
    "Of the working copy, whatever is live. `settled` means that it holds nothing newer than what "
    "was last published, so there is nothing to submit. Any change makes it a `draft` again."
)

S = TypeVar("S", bound=type[s.Serializer[Any]])


class Shape(s.Serializer[Any]):
    def to_internal_value(self, data: Any) -> Any:
        """A misspelt key is an error, never ignored."""
        for key in data if isinstance(data, dict) else ():
            if key not in self.fields:
                raise s.ValidationError({key: unknown_key(key, list(self.fields))})
        return super().to_internal_value(data)


class Value(s.JSONField):
    """Any JSON value, passed on untouched so that decimals stay exact."""

    def to_internal_value(self, data: Any) -> Any:
        return data


@extend_schema_field(ANY_OBJECT)
class Object(s.DictField):
    child = Value(allow_null=True)


@extend_schema_field(OpenApiTypes.BINARY)
class Upload(s.FileField):
    """A file's bytes. A plain `FileField` is documented as its URL."""


def example(**body: Any) -> Callable[[S], S]:
    """Give a request the body that the API's page offers to send."""
    return extend_schema_serializer(examples=[OpenApiExample("Example", body, request_only=True)])


class Notice(Shape):
    message = s.CharField()
    field = s.CharField(help_text="The path of the field to mend")
    fingerprint = s.CharField(
        required=False, help_text="To send to `still-holds/`, if that lifts it"
    )


class Conflict(Shape):
    path = s.CharField()
    current = Value(allow_null=True)
    yours = Value(allow_null=True)


class Problem(Shape):
    detail = s.CharField()
    blockers = Notice(many=True, required=False)
    conflicts = Conflict(many=True, required=False)


class Paged(Shape):
    next = s.CharField(allow_null=True, help_text="The address of the next page")
    warnings = s.ListField(
        child=s.CharField(), required=False, help_text="Parameters that were ignored"
    )


class Standing(Shape):
    slug = s.CharField()
    title = s.CharField(allow_blank=True)
    state = s.ChoiceField(Document.State.choices, help_text=STATES)
    is_live = s.BooleanField()
    publish_at = s.DateTimeField(allow_null=True)
    updated_at = s.DateTimeField()


class Signable(Standing):
    sha256 = s.CharField(help_text="The hash of the submitted revision, or of what would be")
    revision = Object(help_text="What that hash is of")
    blockers = Notice(many=True)
    warnings = Notice(many=True)


class Copy(Shape):
    kind = s.CharField(source="document.kind")
    slug = s.CharField(source="document.slug")
    version = s.IntegerField(source="number")


class TakenDown(Signable):
    copies = Copy(many=True, help_text="The other versions that were withheld with it")


class Event(Shape):
    actor = s.CharField(allow_null=True)
    verb = s.CharField()
    detail = s.CharField(allow_blank=True)
    at = s.DateTimeField()


class Change(Shape):
    path = s.CharField(help_text="Such as `install.minutes` or `claims.c1.text`")
    was = Value(allow_null=True, help_text="The value that you read; null for an empty field")
    value = Value(allow_null=True)

    def validate(self, attrs: Any) -> outline.Change:
        return outline.Change(**attrs)


@example(changes=[{"path": "change", "was": None, "value": {"kind": "update", "note": "Why."}}])
class Changes(Shape):
    changes = s.ListField(child=Change(), allow_empty=False, max_length=500)


@example()
class Seen(Shape):
    sha256 = s.CharField(required=False, help_text="Refuse unless the content has this hash")


@example(sha256=HASH)
class Signed(Shape):
    sha256 = s.CharField()


@example(path="checks.c1", fingerprint="paste the blocker's fingerprint")
class StillHolds(Shape):
    path = s.CharField(help_text="The blocker's `field`")
    fingerprint = s.CharField()


class Note(Shape):
    note = s.CharField()


@example(note="The measurements were of another tool.")
class Retract(Note):
    withhold = s.ListField(
        child=s.IntegerField(), required=False, help_text="Versions to take down"
    )


@example(versions=[1], reason="It showed a credential.")
class Withhold(Shape):
    versions = s.ListField(child=s.IntegerField(), help_text="The live one retracts the document")
    reason = s.CharField(help_text="Readers see it in their place")


@example(sha256=HASH, note="Say what the baseline was.")
class SendBack(Signed, Note):
    pass


class Timed(Shape):
    at = s.DateTimeField(required=False, help_text="With no offset, in the site's time zone")


@example(sha256=HASH)
class Publish(Signed, Timed):
    pass


@example()
class PublishAlone(Seen, Timed):
    pass


@example(section="claims", text="Is this the headline claim?")
class Comment(Shape):
    section = s.CharField()
    text = s.CharField()


def read(shape: type[Shape], data: Any) -> dict[str, Any]:
    given = shape(data=data)
    given.is_valid(raise_exception=True)
    return dict(given.validated_data)


def answers(shape: Any, *refusals: int, status: int = 200) -> dict[int, Any]:
    """An endpoint's responses, for the schema."""
    return {status: shape} | dict.fromkeys(refusals, Problem)
