"""Random corrections, undone in any order, leave the index sound and end where they began.

After each, every count and list is that of a fresh site which holds only the standing runs.
"""

import json
import random
from contextlib import suppress
from functools import partial

import pytest

from runs.actions import corrections, editorial, imports, merging, trust
from runs.actions.verify import differences
from runs.actions.writing import Refused
from runs.history.tests.jobs import Job
from runs.models import Advisory, Flag, Import, Project, ProjectMerge, Run, ServingRun
from runs.serving.tests import samples
from runs.tests import samples as s
from runs.tests.actions.fresh_site import counts_and_lists, standing_catalog, undone_afterwards
from runs.tests.admin.curating import work
from runs.tests.importers import tool_files as tools

WHO = {"actor": "curator", "reason": "Looked again"}
STEPS = 14


def fill_index():
    """Rivals, a held run, a self-published one, serving runs, three copies of a measurement, and
    a file whose device and project were corrected."""
    s.publish(s.result("a", 1000, day=2), s.result("b", 1500), s.result("absurd", 1))
    s.ingest_json([s.project("rivals"), *s.result("c", 1200)])
    Job("upstart").publish(1, "\n".join(map(json.dumps, s.result("own", 900, day=3))))
    samples.publish(samples.served("swift", 1000), samples.served("steady", 800))
    tools.publish(tools.TRACE)
    tools.publish(tools.DEFINITION, tools.TRACE)
    tools.publish(tools.DEFINITION, tools.SOLUTION, tools.TRACE)
    tools.publish("N,Triton,Torch\n1024.0,0.5,0.75\n", facts=tools.FACTS | {"gpu": "H20"})
    options = {"facts": tools.FACTS | {"gpu": "H200", "project": "Quick"}}
    fix = imports.correct_facts(Import.objects.latest("id"), actor="curator", options=options)
    work()
    fix.refresh_from_db()
    imports.approve(fix, actor="curator")
    work()
    assert Run.objects.exclude(superseded_by=None).count() == 4


def state():
    columns = ("id", "standing__rank", "project__slug", "superseded_by", "retracted_at", "exposed")
    return sorted(Run.objects.values_list(*columns, "withdrawn_at"))


def one(row):
    return type(row).objects.filter(pk=row.pk)


def pick(rng, rows):
    return rng.choice(list(rows.order_by("pk")))


def any_run(rng):
    return one(pick(rng, rng.choice([Run, Run, Run, ServingRun]).objects))


def retract(rng):
    runs = any_run(rng)
    return corrections.retract(runs, **WHO) and partial(corrections.reinstate, runs)


def withdraw(rng):
    runs = any_run(rng)
    return corrections.withdraw(runs, **WHO) and partial(corrections.undo_withdrawal, runs)


def retract_import(rng):
    batch = pick(rng, Import.objects)
    corrections.retract_import(batch, **WHO)
    return partial(corrections.reinstate_import, batch)


def supersede(rng):
    run = pick(rng, Run.objects.filter(superseded_by=None))
    by = pick(rng, Run.objects.exclude(id=run.id))
    undo = partial(corrections.undo_supersessions, Run.objects.filter(id=run.id))
    return corrections.supersede(run, by=by, **WHO) and undo


def merge(rng):
    project, into = pick(rng, Project.objects), pick(rng, Project.objects)
    merged = merging.merge_projects(one(project), into=into, **WHO)
    return merged and partial(merging.undo_merges, one(ProjectMerge.objects.latest("id")))


def rename(rng):
    run = pick(rng, Run.objects)
    operation, slug = run.operation, run.operation.slug
    editorial.edit(operation, {"slug": f"renamed-{rng.randrange(10**9)}"}, **WHO)
    return partial(editorial.edit, operation, {"slug": slug})


def clear_hold(rng):
    holds = Flag.objects.filter(holds=True)
    return trust.clear_flags(holds, **WHO) and partial(trust.confirm_flags, holds)


def advise(rng):
    operation = pick(rng, Run.objects).operation
    advisory = Advisory(
        title="Hole", description="Zeros", evidence_url="https://example.org", operation=operation
    )
    trust.save_advisory(advisory, actor="curator")
    return partial(trust.withdraw_advisories, one(advisory))


CORRECTIONS = (
    *[retract_import] * 3,
    *[retract, supersede] * 2,
    withdraw,
    merge,
    rename,
    clear_hold,
    advise,
)


def site_now():
    is_cleared = Flag.objects.filter(holds=True, state=Flag.State.CLEARED).exists()
    return standing_catalog(), is_cleared, counts_and_lists()


def correct_at_random(rng):
    """Returns the site as it was after each step."""
    start, undos, states, sites = state(), [], [], []
    for step in range(3 * STEPS):
        if step < STEPS and (not undos or rng.random() < 0.75):
            with suppress(Refused):
                undos += filter(None, [rng.choice(CORRECTIONS)(rng)])
        elif undos:
            undos.pop(rng.randrange(len(undos)))(**WHO)
        else:
            break
        assert list(differences()) == [], f"after step {step}"
        states.append(state())
        sites.append(site_now())
    assert states[-1] == start
    assert any(each != start for each in states)
    return sites


@pytest.mark.django_db
@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2, 3))])
def test_corrections_are_undone_in_any_order(seed, settings):
    settings.PAGE_CACHE_BYTES = 0
    with undone_afterwards():
        fill_index()
        sites = correct_at_random(random.Random(seed))
    assert len({json.dumps(shown) for *_, shown in sites}) > 3
    for step, (catalog, is_cleared, shown) in enumerate(sites):
        with undone_afterwards():
            assert s.ingest_lines(catalog).errors == []
            if is_cleared:
                trust.clear_flags(Flag.objects.filter(holds=True), **WHO)
            assert shown == counts_and_lists(), f"after step {step}"
