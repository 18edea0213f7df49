"""Django's admin: people and weights, changed through the same verbs as everything else."""

from typing import Any

from allauth.account.decorators import secure_admin_login
from django.conf import settings
from django.contrib import admin, messages
from django.db.models import Model
from django.forms import ModelForm
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.html import format_html

from reviews.models import Claim, Finding, Publication, Review, User, Verdict
from reviews.publishing.errors import Refused
from reviews.team.verbs import people
from reviews.tool_reviews.desk.weights import WeightsForm
from reviews.tool_reviews.verbs import weights
from scoring.formats import InputError, jsontext
from scoring.models import WeightSet


class AdminSite(admin.AdminSite):
    site_header = site_title = f"{settings.SITE_NAME} admin"
    site_url = "/desk/"

    def login(self, request: HttpRequest, extra_context: Any = None) -> Any:
        """People sign in through the throttled form, here as everywhere."""
        return secure_admin_login(super().login)(request, extra_context)


site = AdminSite()


def _permitted(answer: bool) -> Any:
    return lambda self, request, obj=None: answer


class ReadOnly(admin.ModelAdmin[Any]):
    has_add_permission = has_change_permission = has_delete_permission = _permitted(False)


@admin.register(User, site=site)
class UserAdmin(ReadOnly):
    list_display = ["name", "email", "role", "is_active", "last_login"]
    list_filter = ["role", "is_active"]
    search_fields = ["name", "email"]
    fields = ["email", "name", "role", "is_active"]
    readonly_fields = ["email"]
    has_change_permission = _permitted(True)

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except Refused as refusal:
            messages.error(request, str(refusal))
            return redirect(request.path)

    def response_post_save_change(self, request: HttpRequest, obj: User) -> HttpResponseRedirect:
        return redirect("desk:team")

    def save_model(self, request: Any, obj: User, form: ModelForm[User], change: bool) -> None:
        people.change_person(
            user_id=obj.pk, **form.cleaned_data, actor=request.user, now=timezone.now()
        )


def _rows(of: type[Model], *shown: str) -> Any:
    return type(f"{of.__name__}Inline", (admin.TabularInline,), {"model": of, "fields": shown})


@admin.register(Review, site=site)
class ReviewAdmin(ReadOnly):
    """For looking a review up. "View on site" leads to the desk, where it is changed."""

    list_display = fields = ("title", "slug", "category", "state", "live", "owner", "updated_at")
    search_fields = ["title", "slug"]
    list_filter = ["state", "category"]
    list_select_related = ["owner", "live"]
    inlines = [
        _rows(Verdict, "key", "verdict", "why"),
        _rows(Claim, "text", "headline", "path"),
        _rows(Finding, "title", "redacted", "dismissed"),
        _rows(Publication, "kind", "note", "by", "at"),
    ]


@admin.register(WeightSet, site=site)
class WeightSetAdmin(ReadOnly):
    list_display = ["__str__", "note", "created_by", "created_at"]
    fields = ["note", "created_by", "created_at", "rules"]
    has_add_permission = _permitted(True)

    def rules(self, obj: WeightSet) -> str:
        text = jsontext.dumps(obj.weights | {"install": obj.install}, indent=2)
        return format_html("<pre>{}</pre>", text)

    def add_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        form = WeightsForm(request.POST or None, WeightSet.in_force())
        if form.is_valid():
            try:
                weights.add_weight_set(**form.cleaned_data, actor=request.user, now=timezone.now())
            except (InputError, Refused) as refusal:
                form.add_error(None, str(refusal))
            else:
                messages.success(request, "These weights are now in force.")
                return redirect("desk:reweighting")
        return render(request, "tool_reviews/desk/weights.html", {"form": form})
