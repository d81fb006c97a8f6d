"""Gives the previews that 0.1.0 and 0.2.0 stored the keys that an import's page reads."""

from django.db import migrations


def update_previews(apps, schema_editor):
    imports = apps.get_model("runs", "Import").objects
    for batch_id in list(imports.values_list("id", flat=True)):
        batch = imports.only("state", "preview").get(id=batch_id)
        preview = dict(batch.preview)
        if batch.state == "preview":
            # 0.1.0 did not note which files hold runs, so any of them may.
            checksums = list(batch.files.order_by("id").values_list("sha256", flat=True))
            preview.setdefault("results", checksums)
            preview.setdefault("adding", checksums)
        if "tables" in preview:
            # Roles now go by a table's name. Previewing the import again brings these back.
            preview["tables"] = [table for table in preview["tables"] if "name" in table]
        if preview != batch.preview:
            imports.filter(id=batch_id).update(preview=preview)


class Migration(migrations.Migration):
    dependencies = [("runs", "0027_inherited_retractions")]

    operations = [migrations.RunPython(update_previews, migrations.RunPython.noop)]
