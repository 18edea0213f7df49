from typing import Any

from django import forms

from reviews.publishing.desk.fields import Passage


class SnapshotForm(forms.Form):
    url = forms.CharField(label="Repository or package", required=False)
    ref = forms.CharField(label="Branch, tag or commit", required=False, max_length=300)
    base = forms.CharField(label="Base", required=False, max_length=300)
    folder = forms.CharField(required=False, max_length=1000)
    archive = forms.FileField(required=False)
    address = forms.CharField(label="Where that file came from", required=False)


class PinForm(SnapshotForm):
    as_tested = forms.BooleanField(required=False)
    instead_of = forms.CharField(required=False)


class NewReviewForm(SnapshotForm):
    once = forms.CharField(required=False)
    title = forms.CharField(label="Name of the tool", required=False, max_length=300)


class ClaimForm(forms.Form):
    text = forms.CharField(label="Claim")
    path = forms.CharField(required=False)
    quote = Passage(required=False)


class FindingForm(forms.Form):
    title = forms.CharField(label="What is wrong")
    type = forms.CharField()
    path = forms.CharField(label="File and line")
    quote = Passage()


class TakeForm(forms.Form):
    """The real text to put in a row, and what the row held when it was offered."""

    row = forms.RegexField(r"^(claims|findings)\.[^.]+$")
    quote = Passage()
    path = forms.CharField(required=False)
    was = forms.JSONField()

    def clean_was(self) -> list[Any]:
        if not isinstance(was := self.cleaned_data["was"], list):
            raise forms.ValidationError("should be a list")
        return was
