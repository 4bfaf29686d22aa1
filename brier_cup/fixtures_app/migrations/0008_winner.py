import django.db.models.manager
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("fixtures_app", "0007_families"),
    ]

    operations = [
        migrations.AlterModelManagers(
            name="competition",
            managers=[
                ("everything", django.db.models.manager.Manager()),
            ],
        ),
        migrations.AddField(
            model_name="fixture",
            name="neutral",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="Neither side is at home. Football does not say.",
            ),
        ),
        migrations.AlterField(
            model_name="fixture",
            name="market",
            field=models.CharField(
                choices=[
                    ("regulation", "Result after 90 minutes"),
                    ("advance", "Who goes through"),
                    ("winner", "Who wins"),
                ],
                default="regulation",
                max_length=12,
            ),
        ),
    ]
