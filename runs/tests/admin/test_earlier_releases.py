"""What earlier releases stored works in admin once it is migrated."""

from importlib import import_module

from django.apps import apps

from runs.actions import corrections
from runs.actions.verify import differences
from runs.admin.base import page_of
from runs.models import Import, Run
from runs.tests.admin.curating import previewed
from runs.tests.importers import tool_files as tools
from runs.tests.samples import page_text

WHO = {"actor": "curator", "reason": "Wrong GPU"}
RETRACTIONS = import_module("runs.migrations.0027_inherited_retractions")
PREVIEWS = import_module("runs.migrations.0028_earlier_previews")
TABLE = b"op,impl,gpu,date,ms\nmm,a,B200,2026-03-01,1\n"


def test_a_fuller_copy_comes_back_with_the_import_whose_retraction_it_took_over(db):
    traces = [tools.TRACE, tools.trace(evaluation__timestamp="2026-02-02T00:00:00")]
    tools.publish(*traces)
    corrections.retract_import(Import.objects.get(), **WHO)
    tools.publish(tools.DEFINITION, *traces)
    thin, full = Import.objects.order_by("id")
    heir, cheat = full.runs.order_by("id")
    corrections.retract(full.runs.filter(id=cheat.id), actor="curator", reason="It cheats")
    # As 0.1.0 stored them.
    full.runs.update(retracted_with_import=False)

    RETRACTIONS.mark_inherited_retractions(apps, None)
    corrections.reinstate_import(thin, **WHO)
    assert (list(Run.objects.eligible()), list(differences())) == ([heir], [])


def test_a_waiting_preview_still_warns_of_a_file_that_came_before(curator):
    tools.publish(tools.TRACE)
    first = Import.objects.get()
    batch = previewed(curator, ("a.csv", TABLE))
    batch.files.update(sha256=first.files.get().sha256)
    # As 0.1.0 stored it.
    del batch.preview["results"], batch.preview["adding"]
    batch.save()

    PREVIEWS.update_previews(apps, None)
    page = curator.get(page_of(batch))
    assert f"This file was import {first.id}" in page_text(page)
    assert page.context["would_repeat"]


def test_a_preview_loses_only_the_tables_that_have_no_name(curator):
    earlier, current = (previewed(curator, (name, TABLE)) for name in ("a.csv", "b.csv"))
    # As 0.2.0 stored it.
    del earlier.preview["tables"][0]["name"]
    earlier.save()

    PREVIEWS.update_previews(apps, None)
    assert Import.objects.get(id=earlier.id).preview == earlier.preview | {"tables": []}
    assert Import.objects.get(id=current.id).preview == current.preview
    assert curator.get(page_of(earlier)).status_code == 200
