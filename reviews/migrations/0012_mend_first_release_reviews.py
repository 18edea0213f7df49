"""Mend the reviews of version 0.1.0.

It left a finding's charge in place when the finding was dismissed, and kept nothing of what a
snapshot says of its tool. The result has to be what today's code would have stored, so this calls
that code.
"""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from reviews.evidence.snapshots import describe
from reviews.publishing import blobs
from reviews.tool_reviews.content import carrying, subject


def mend(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    Review = apps.get_model("reviews", "Review")
    for pk in Review.objects.values_list("pk", flat=True):
        review = Review.objects.get(pk=pk)
        before = review.fields, review.about

        rows = review.findings.values("key", "title", "dismissed")
        content = review.fields | {"findings": [row | {"id": row["key"]} for row in rows]}
        mended = carrying.sync_charges(content, content)
        review.fields = {key: value for key, value in mended.items() if key != "findings"}

        archive = review.fields.get("snapshot", {}).get("archive")
        is_pinned_here = archive and "frozen_evidence" not in review.fields
        if is_pinned_here and not review.about and blobs.exists(archive):
            review.about = {
                "now": subject.description_of(describe(blobs.tree(archive).root), None, {})
            }

        if (review.fields, review.about) != before:
            review.save(update_fields=["fields", "about"])


class Migration(migrations.Migration):
    dependencies = [("reviews", "0011_grounds_and_bulletins")]

    operations = [migrations.RunPython(mend, migrations.RunPython.noop)]
