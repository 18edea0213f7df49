"""The steps from submission to publication, for any kind of document."""

from typing import Any

from django import forms
from django.utils import timezone

from reviews.models import Document, Revision, Role, Site, User
from reviews.publishing.desk.http import step
from reviews.publishing.verbs import approval, publication
from reviews.publishing.verbs.editing import WorkingCopy


class PublishForm(forms.Form):
    sha256 = forms.CharField()
    at = forms.DateTimeField(label="Time", required=False)

    def clean_at(self) -> Any:
        if "later" in self.data and not self.cleaned_data["at"]:
            raise forms.ValidationError("Choose a date and a time.")
        return self.cleaned_data["at"]


submit = step(approval.submit, Document, "sha256", said="Submitted for approval.")
withdraw = step(approval.withdraw, Document, said="It is a draft again.")
approve = step(approval.approve, Document, "sha256", said="Approved.")
send_back = step(approval.send_back, Document, "sha256", "note")
shelve = step(approval.shelve, Document, said="Shelved. Any edit brings it back.")
comment = step(approval.comment, Document, "section", "text")
publish = step(publication.publish, Document, form=PublishForm, said="Published.")
publish_alone = step(
    publication.publish_alone, Document, form=PublishForm, said="Published.", role=Role.APPROVER
)
unschedule = step(publication.unschedule, Document, said="It is no longer scheduled.")
_RETRACTED = "Retracted. Readers now see your notice."
retract = step(publication.retract, Document, "note", said=_RETRACTED, role=Role.APPROVER)


def context(copy: WorkingCopy[Any, Any], user: User) -> dict[str, Any]:
    """For `signing.html` and `changes.html`: the next step, and what it would sign."""
    document = copy.document
    bases = _bases(document)
    return {
        "sha256": (document.revision or copy.frozen).sha256,
        "solo": user.is_approver and Site.current().solo,
        "why_not_approver": approval.why_not_approver(document, user),
        "zone": timezone.get_current_timezone_name(),
        "comparisons": [(name, copy.compare(base.data, copy.signed)) for name, base in bases],
    }


def _bases(document: Document) -> list[tuple[str, Revision]]:
    """The earlier revisions that a signer would compare with."""
    if document.state == Document.State.SETTLED:
        return []
    published = Revision.objects.filter(document=document, approval__publication__isnull=False)
    live = published.first()
    previous = document.revisions.exclude(pk=document.revision_id or 0).first()
    bases = [("the last submission", previous)] if previous and previous != live else []
    return bases + ([("the published version", live)] if live else [])
