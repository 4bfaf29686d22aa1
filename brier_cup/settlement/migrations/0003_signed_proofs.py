from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.utils import timezone


def try_again(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """The retired endpoint's 404 was taken for "not yet", so v4 has not been asked about these."""
    attempts = apps.get_model("settlement", "ProofAttempt").objects
    attempts.using(schema_editor.connection.alias).filter(
        reason="TxLINE has no proof for it yet."
    ).update(given_up=False, first_tried_at=timezone.now())


class Migration(migrations.Migration):
    dependencies = [
        ("settlement", "0002_proofs"),
    ]

    operations = [
        migrations.AddField(
            model_name="proof",
            name="signed_only",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="Some of the score rests on TxODDS's signature.",
            ),
        ),
        migrations.AddField(
            model_name="proofattempt",
            name="gone",
            field=models.BooleanField(default=False, help_text="It met an endpoint that is gone."),
        ),
        migrations.AddField(
            model_name="proofattempt",
            name="response",
            field=models.TextField(blank=True, help_text="TxLINE's last reply, as JSON."),
        ),
        migrations.AddField(
            model_name="proofattempt",
            name="shootout_response",
            field=models.TextField(blank=True),
        ),
        migrations.RunPython(try_again, migrations.RunPython.noop),
    ]
