import django.db.models.deletion
from django.db import migrations, models

import brier_cup.core.db


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("fixtures_app", "0007_families"),
    ]

    operations = [
        migrations.CreateModel(
            name="HeldResult",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("outcome", models.TextField()),
                ("source", models.CharField(max_length=10)),
                ("reason", models.TextField(blank=True)),
                (
                    "question",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="held",
                        to="fixtures_app.question",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Origin",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "recorded_at",
                    models.DateTimeField(
                        db_default=brier_cup.core.db.DatabaseClock(), editable=False
                    ),
                ),
                ("source", models.CharField(blank=True, max_length=200)),
                ("source_id", models.TextField(verbose_name="id at the source")),
                (
                    "resolution_date",
                    models.DateField(help_text="If it is asked for several dates.", null=True),
                ),
                ("question_set", models.CharField(blank=True, max_length=200)),
                ("background", models.TextField(blank=True)),
                ("url", models.TextField(blank=True, verbose_name="address")),
                (
                    "closes_at",
                    models.DateTimeField(
                        help_text="No outcome counts before this.",
                        null=True,
                        verbose_name="scheduled close",
                    ),
                ),
                (
                    "credit",
                    models.TextField(blank=True, help_text="Shown wherever the question is."),
                ),
                (
                    "question",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="origin",
                        to="fixtures_app.question",
                    ),
                ),
            ],
            options={
                "verbose_name": "general question",
            },
        ),
    ]
