import json
import random

import pytest

from runs.actions import corrections
from runs.actions.ingest import ingest
from runs.actions.publish import forecast, plan
from runs.actions.verify import differences
from runs.importers.bundle import Bundle
from runs.importers.reading import read_bundle
from runs.models import ComparisonGroup, Run, Standing
from runs.tests import samples as s
from runs.tests.importers import tool_files

pytestmark = pytest.mark.django_db
RETRACTED = {"retractedAt": "2026-04-01T00:00:00.000Z", "retractionReason": "Wrong timer"}


def corrects(result):
    return {"supersedesId": str(s.uuid_for(s.digest(result[-1])))}


def leaders():
    return dict(ComparisonGroup.objects.exclude(leader=None).values_list("id", "leader"))


def previewed_and_published(folder, *files):
    """Returns the forecast, having checked all of it against what publishing did."""
    paths = [folder / f"{number}.jsonl" for number in range(len(files))]
    for path, lines in zip(paths, files, strict=True):
        path.write_text("\n".join(map(json.dumps, lines)))
    with read_bundle(paths) as bundle:
        planned = plan(bundle)
        preview = forecast(planned)
    ranks, led = dict(Standing.objects.values_list("run", "rank")), leaders()
    report = ingest(paths, actor="tests")
    assert report.errors == []
    # The command adds warnings of its own, such as that a file came before.
    assert set(planned.report.warnings) <= set(report.warnings)
    outcome = {"published": True, "warnings": report.warnings}
    assert planned.report.as_json() | outcome == report.as_json()
    for row in preview["runs"]:
        run = Run.objects.get(manifest=row["digest"])
        assert (row["rank"], row["groupSize"]) == (run.rank, run.group.size)
        assert row["ineligibleReasons"] == run.ineligible_reasons
        assert {f["code"] for f in row["flags"]} == {f.code for f in run.flags.in_force()}
    moved = [ranks.get(each.run_id, each.rank) != each.rank for each in Standing.objects.all()]
    assert preview["ranksMoved"] == sum(moved)
    assert preview["leaderChanges"] == len(led.items() - leaders().items())
    assert list(differences()) == []
    return preview


def test_a_run_that_supersedes_the_only_other_is_the_only_result(tmp_path):
    old, new = s.result("old", 6000), s.result("new", 7000)
    s.ingest_lines(s.catalog((old, {})))
    (row,) = previewed_and_published(tmp_path, s.catalog((new, corrects(old))))["runs"]
    assert (row["rank"], row["groupSize"]) == (1, 1)


def test_a_late_environment_that_holds_a_stored_run_is_foreseen(tmp_path):
    *context, environment, run = s.result("too-fast", 50)
    s.ingest_lines([*context, run])
    assert previewed_and_published(tmp_path, [environment])["leaderChanges"] == 1


def test_a_fuller_copy_of_a_retracted_measurement_is_foreseen_unranked(tmp_path):
    s.ingest_lines([tool_files.trace()])
    corrections.retract(Run.objects.all(), actor="curator", reason="Wrong")
    files = [tool_files.trace()], [tool_files.DEFINITION]
    (row,) = previewed_and_published(tmp_path, *files)["runs"]
    assert (row["known"], row["ineligibleReasons"]) == (False, ["retracted"])


@pytest.mark.parametrize("seed", range(4))
def test_any_catalog_is_foreseen(seed, tmp_path, monkeypatch):
    dice, chunks = random.Random(seed), Bundle.chunks

    def in_pairs(bundle, *shelves):
        for chunk in chunks(bundle, *shelves):
            yield from (chunk[start : start + 2] for start in range(0, len(chunk), 2))

    monkeypatch.setattr(Bundle, "chunks", in_pairs)
    pool = [
        s.result(f"k{n}", dice.choice([1, 900, 5000, 5000, 6000]), workload=s.case(8 + n % 2))
        for n in range(10)
    ]
    for _ in range(3):
        rows = [
            (each, dice.choice([{}, {}, RETRACTED, corrects(dice.choice(pool))]))
            for each in dice.sample(pool, 6)
        ]
        previewed_and_published(tmp_path, s.catalog(*rows))
