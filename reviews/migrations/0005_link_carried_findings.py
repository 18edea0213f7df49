"""Note each review's repository, and tie each carried-over row to the finding of that title."""

from typing import Any

from django.db import migrations


def fill(apps: Any, editor: Any) -> None:
    reviews = apps.get_model("reviews", "Review").objects.using(editor.connection.alias)
    for review in reviews.only("fields").iterator():
        url = review.fields.get("repo", "")
        repository = url.lower().partition("://")[2].rstrip("/").removesuffix(".git")
        if repository:
            reviews.filter(pk=review.pk).update(repository=repository)
    for review in reviews.filter(events__verb="carried a finding over").distinct():
        titles = review.events.filter(verb="carried a finding over").values("detail")
        # Of two findings with one title, the first was charged.
        carried = review.findings.filter(title__in=titles).order_by("-position")
        link(review.fields, {each.title: {"origin": f"finding:{each.key}"} for each in carried})
        reviews.filter(pk=review.pk).update(fields=review.fields)


def link(fields: Any, origins: dict[str, dict[str, str]]) -> None:
    unused = dict(origins)
    for row in fields.get("safety", {}).get("findings", []):
        if "source" not in row and row.get("note") in unused:
            row.pop("commit", None)
            row |= unused.pop(row["note"])
    lines = fields.get("docs", {}).get("wrong_instructions", [])
    if any(lines_from := [origins.pop(line, {}) for line in lines]):
        fields["docs"]["lines_from"] = lines_from


class Migration(migrations.Migration):
    dependencies = [("reviews", "0004_withholding_and_origins")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
