"""Round-ups, makers' answers, and one search index for every kind of document."""

from importlib import import_module

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import scoring.db

earlier = import_module("reviews.migrations.0002_search_and_locks")

# The words come split and stemmed, so neither database has anything to add.
SEARCH = {
    "sqlite": [
        """CREATE VIRTUAL TABLE reviews_search USING fts5(
            search_text, content='reviews_entry', content_rowid='publication_id',
            tokenize='ascii', detail='none', columnsize=0)""",
        """CREATE TRIGGER reviews_search_add AFTER INSERT ON reviews_entry BEGIN
            INSERT INTO reviews_search (rowid, search_text)
            VALUES (new.publication_id, new.search_text); END""",
        """CREATE TRIGGER reviews_search_remove AFTER DELETE ON reviews_entry BEGIN
            INSERT INTO reviews_search (reviews_search, rowid, search_text)
            VALUES ('delete', old.publication_id, old.search_text); END""",
    ],
    "postgresql": [
        """ALTER TABLE reviews_entry ADD COLUMN search tsvector
            GENERATED ALWAYS AS (array_to_tsvector(array_remove(string_to_array(search_text, ' '), ''))) STORED""",
        "ALTER TABLE reviews_entry ALTER COLUMN search SET STATISTICS 1000",
        "CREATE INDEX reviews_search ON reviews_entry USING gin (search)",
    ],
}


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0006_lab"),
    ]

    operations = [
        migrations.RunPython(earlier.by_vendor(earlier.NO_SEARCH)),
        migrations.CreateModel(
            name="Roundup",
            fields=[
                (
                    "document_ptr",
                    models.OneToOneField(
                        auto_created=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        parent_link=True,
                        primary_key=True,
                        serialize=False,
                        to="reviews.document",
                    ),
                ),
                ("fields", scoring.db.ExactJSONField(default=dict)),
            ],
            bases=("reviews.document",),
        ),
        migrations.CreateModel(
            name="RoundupListing",
            fields=[
                (
                    "publication",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="reviews.publication",
                    ),
                ),
                ("slug", models.SlugField(max_length=100, unique=True)),
                ("retracted", models.BooleanField()),
                ("card", models.TextField()),
                ("summary_json", models.TextField()),
                ("head", models.TextField()),
                ("body", models.TextField()),
                ("question", models.TextField()),
                ("roundup_json", models.TextField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.RemoveField(
            model_name="listing",
            name="headline",
        ),
        migrations.RemoveField(
            model_name="listing",
            name="lead",
        ),
        migrations.RemoveField(
            model_name="listing",
            name="search_text",
        ),
        migrations.AddField(
            model_name="listing",
            name="comparable",
            field=models.TextField(default="", help_text="Its column of a comparison, as JSON."),
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "publication",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="entry",
                        serialize=False,
                        to="reviews.publication",
                    ),
                ),
                ("kind", models.CharField(max_length=20)),
                ("url", models.CharField(max_length=200, unique=True)),
                ("retracted", models.BooleanField()),
                ("published_at", models.DateTimeField()),
                (
                    "name",
                    models.TextField(help_text="The title as it is searched, without its spaces."),
                ),
                ("headline", models.TextField()),
                ("lead", models.TextField()),
                ("card", models.TextField()),
                ("search_text", models.TextField()),
            ],
            options={
                "indexes": [
                    models.Index(fields=["kind", "publication"], name="reviews_ent_kind_dfaf57_idx")
                ],
            },
        ),
        migrations.CreateModel(
            name="ReplyLink",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token_hash", models.CharField(max_length=64, unique=True)),
                ("sent_to", models.CharField(max_length=100)),
                ("expires_at", models.DateTimeField(help_text="Revoking it brings this forward.")),
                (
                    "made_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "review",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reply_links",
                        to="reviews.review",
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="reviews.revision",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Answer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "about",
                    models.CharField(
                        choices=[("claim", "Claim"), ("finding", "Finding")], max_length=10
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        help_text="The id of the claim or the finding.", max_length=80
                    ),
                ),
                (
                    "wording",
                    models.TextField(
                        help_text="Of the claim or the finding, as the maker read it."
                    ),
                ),
                ("by", models.CharField(max_length=100)),
                ("text", models.TextField()),
                ("at", models.DateTimeField()),
                (
                    "waiting",
                    models.BooleanField(
                        default=True, help_text="Neither included nor set aside yet."
                    ),
                ),
                (
                    "link",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="answers",
                        to="reviews.replylink",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "review",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="reviews.publication",
                    ),
                ),
                (
                    "roundup",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="members",
                        to="reviews.publication",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("roundup", "review"), name="a_member_once")
                ],
            },
        ),
        migrations.RunPython(earlier.by_vendor(SEARCH)),
    ]
