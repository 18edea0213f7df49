from typing import Any

from django import forms
from django.contrib.auth import password_validation

from reviews.models import Invitation, Role


class InviteForm(forms.Form):
    email = forms.EmailField(label="E-mail address", max_length=254)
    role = forms.ChoiceField(choices=Role.choices)


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100)


class JoinForm(forms.Form):
    """An invitation's account. The first one also decides how the site starts."""

    name = forms.CharField(
        label="Your name", max_length=150, help_text="Readers see it in bylines."
    )
    email = forms.EmailField(label="E-mail address", max_length=254)
    password = forms.CharField(
        strip=False,
        max_length=1000,
        widget=forms.PasswordInput({"autocomplete": "new-password"}, render_value=True),
        help_text="At least 10 characters.",
        validators=[password_validation.validate_password],
    )
    use = forms.ChoiceField(
        label="Who uses this site?",
        choices={
            "team": "A team: a second person approves each review",
            "solo": "Just me: I publish alone, and readers are told so",
        },
        widget=forms.RadioSelect,
    )
    examples = forms.BooleanField(
        label="Add example reviews of made-up tools (removable)", required=False, initial=True
    )

    def __init__(self, data: Any, invitation: Invitation) -> None:
        super().__init__(data, initial={"email": invitation.email}, label_suffix="")
        if not invitation.is_setup:
            self.fields["email"].disabled = True
            del self.fields["use"], self.fields["examples"]
