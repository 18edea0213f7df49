"""Template tags for the desk."""

from typing import Any
from urllib.parse import urlencode

from django import template
from django.conf import settings

from reviews.models import Document
from reviews.publishing.content.outline import join
from reviews.publishing.desk import saving
from reviews.publishing.kinds import kind_of
from reviews.publishing.verbs import outdated
from scoring.formats import jsontext

register = template.Library()

register.filter("as_anchor", saving.anchor)
register.filter("standing", outdated.standing)
register.filter("noun", lambda document: kind_of(document).article.noun())
register.filter("as_json", jsontext.dumps)
register.simple_tag(join, name="path_of")
register.simple_tag(lambda: settings.SENDS_MAIL, name="sends_mail")


@register.inclusion_tag("publishing/desk/parts/field.html", takes_context=True)
def field(context: template.Context, *keys: str, offered: Any = None) -> dict[str, Any]:
    """An autosaving field: `{% field "install.minutes" %}` or `{% field "claims" id "text" %}`.

    `offered` is shown while nothing is stored.
    """
    path = keys[0] if len(keys) == 1 else join(*keys)
    copy = context["copy"]
    typed_in = saving.field_at(context["kind"], path)
    stored = copy.outline.get(copy.content, path)
    shown = offered if stored is None else None
    return {"form": saving.FieldForm(typed_in, path, stored, context["save_url"], shown)}


@register.simple_tag
def field_url(document: Document, path: str) -> str:
    """Where on the desk a field is."""
    key = path.partition(".")[0]
    tabs = kind_of(document).tabs.items()
    place = next((f"{name}/" for name, tab in tabs if key in tab.holds), "")
    if "." in path and any(tab.paged and key in tab.holds for _, tab in tabs):
        place += f"?{urlencode({'at': path})}"
    return f"{document.get_absolute_url()}{place}#{saving.anchor(path)}"


@register.simple_tag
def signing_url(document: Document) -> str:
    """The workspace, at the tab for signing if a revision waits there."""
    tab = kind_of(document).publish_tab
    return document.get_absolute_url() + (f"{tab}/" if tab and document.revision_id else "")
