from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def name_families(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    stored = apps.get_model("fixtures_app", "Competition")._base_manager
    for slug, family in (("arena", "arena"), ("brier-zero", "zero")):
        stored.using(editor.connection.alias).filter(slug=slug).update(family=family)


class Migration(migrations.Migration):
    dependencies = [("fixtures_app", "0006_early_starts")]

    operations = [
        migrations.AddField(
            model_name="competition",
            name="family",
            field=models.CharField(
                db_default="soccer",
                default="soccer",
                help_text="What it asks about.",
                max_length=32,
            ),
        ),
        migrations.AlterModelManagers("competition", [("everything", models.Manager())]),
        migrations.RunPython(name_families, migrations.RunPython.noop),
    ]
