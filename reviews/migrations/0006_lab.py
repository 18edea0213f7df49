"""The lab's protocols, packets and runs."""

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import scoring.db


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0005_link_carried_findings"),
    ]

    operations = [
        migrations.CreateModel(
            name="LabProtocol",
            fields=[
                (
                    "review",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="protocol",
                        serialize=False,
                        to="reviews.review",
                    ),
                ),
                ("text", models.TextField()),
                ("fixtures", scoring.db.ExactJSONField(default=list)),
                (
                    "packet",
                    models.CharField(
                        blank=True, db_index=True, help_text="As in its text.", max_length=300
                    ),
                ),
                (
                    "on_watch",
                    models.BooleanField(
                        default=False, help_text="Whether the watch runs it again."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LabRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("protocol", "Protocol"),
                            ("command", "Command"),
                            ("watch", "Watch"),
                            ("packet", "Packet"),
                        ],
                        max_length=10,
                    ),
                ),
                ("archive", models.CharField(blank=True, max_length=64)),
                (
                    "snapshot",
                    models.CharField(blank=True, help_text="The hash of its files.", max_length=64),
                ),
                ("commit", models.CharField(blank=True, max_length=64)),
                ("recipe", scoring.db.ExactJSONField()),
                ("command", models.TextField(blank=True)),
                (
                    "live",
                    scoring.db.ExactJSONField(
                        default=dict, help_text="How far it has got, while it runs."
                    ),
                ),
                ("report", scoring.db.ExactJSONField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="lab_run",
                        to="reviews.job",
                    ),
                ),
                (
                    "review",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="lab_runs",
                        to="reviews.review",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="PacketVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.SlugField(db_index=False, max_length=100)),
                ("number", models.PositiveIntegerField()),
                ("sha256", models.CharField(max_length=64)),
                ("text", models.TextField()),
                ("fixtures", scoring.db.ExactJSONField(default=list)),
                ("note", models.CharField(max_length=300, verbose_name="what changed, and why")),
                ("created_at", models.DateTimeField()),
                (
                    "created_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["name", "-number"],
                "constraints": [
                    models.UniqueConstraint(fields=("name", "number"), name="packets_in_order")
                ],
            },
        ),
        scoring.db.forbid_updates("reviews_packetversion"),
    ]
