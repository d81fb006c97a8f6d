"""Reports on a bundle's results, or on a commit's, against earlier ones. Stores nothing."""

from collections import defaultdict
from collections.abc import Mapping

from django.db.models import Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from runs.derived.cases import MeasuredCase, cases_of, manifests_among
from runs.derived.floors import definitions
from runs.derived.stated import run_columns
from runs.derived.trust import findings_of
from runs.history.queries.baselines import Comparison
from runs.history.queries.change_text import cases_text, missing_advice
from runs.history.queries.changes import NEW, Later, Report
from runs.history.queries.overview import branches_of, series_on
from runs.importers.bundle import Bundle
from runs.manifests import kinds
from runs.manifests.problems import InvalidInput
from runs.models import Commit, Flag, Operation, Project, Series, Workload
from runs.models.run_queryset import is_uncorrected
from runs.policy import environments, workloads
from runs.policy.names import readable_name
from runs.policy.plausibility import Physics
from runs.policy.regressions import ENOUGH, SHORT_THRESHOLD
from runs.policy.series import OLD_BASELINE, Identity
from runs.policy.work import Definition


def report_on(
    bundle: Bundle,
    project: Project,
    branch: str,
    *,
    threshold: float | None = None,
    allow_missing: bool = False,
) -> Report:
    """Raises InvalidInput."""
    cases = cases_of(bundle, bundle.each(kinds.RUN), project, branch)
    if bundle.problems:
        raise InvalidInput(*dict.fromkeys(bundle.problems))
    if not cases:
        raise InvalidInput.at(next(iter(bundle.formats), "input"), "holds no result to report on")
    comparison = Comparison(
        project,
        branch,
        threshold=threshold,
        is_narrowed=bool(bundle.options.only),
        specs={m.digest: m.spec for c in cases.values() for m in (c.protocol, c.environment)},
    )
    report = Report(branch, comparison.changes(_later(bundle, cases)), allow_missing=allow_missing)
    report.notes += [*_short_note(report, threshold), *_age_note(report), *missing_advice(report)]
    if report.counts[NEW] == len(cases):
        held = series_on(project, branch).first()
        _explain_no_match(report, project, held, was_narrowed=bundle.options.only)
    return report


def compare_commits(first: Commit, last: Commit) -> Report:
    """What a report on the last one's results would have said while the first was the newest."""
    changes = Comparison(first.project, first.branch, until=first).changes(_measured_at(last))
    report = Report(str(first), changes, is_incomparable=not changes)
    report.notes += _short_note(report, None)
    earlier = sum(change.baseline not in (None, first) for change in changes)
    if earlier:
        report.notes.append(
            f"{first} has no result for {cases_text(earlier)}, so the last one before it counts."
        )
    return report


def _measured_at(commit: Commit) -> dict[Identity, Later]:
    """Each case goes by the name that it had at that commit."""
    points = commit.points.filter(is_uncorrected("run__"))
    values = defaultdict(list)
    for series_id, status, value in points.values_list(
        Coalesce("former", "series"), "run__status", "run__value"
    ):
        values[series_id].append(value if status == "passed" else None)
    holds = Flag.objects.in_force().filter(holds=True, run__point__in=points)
    held = dict(holds.values_list(Coalesce("run__point__former", "run__point__series"), "message"))
    return {
        series.identity: Later.of(series, values[series.id])._replace(
            implausible=held.get(series.id, "")
        )
        for series in Series.objects.filter(id__among=values).with_context()
    }


def _later(bundle: Bundle, cases: Mapping[Identity, MeasuredCase]) -> dict[Identity, Later]:
    digests = {case.operation_digest for case in cases.values()}
    names = dict(Operation.objects.filter(manifest__among=digests).values_list("manifest", "name"))
    defined = definitions(digests)
    for digest, sent in manifests_among(bundle, digests - names.keys(), kinds.OPERATION).items():
        names[digest] = readable_name(sent.title)
        defined[digest] = Definition(sent.spec, sent.metadata["name"])
    held = Workload.objects.filter(manifest__among={c.workload.digest for c in cases.values()})
    bounds = dict(held.values_list("manifest", "bounds"))
    later = {}
    for identity, case in cases.items():
        workload, environment = case.workload.spec, case.environment.spec
        definition = defined.get(case.operation_digest)
        physics = Physics.of(workload, bounds.get(case.workload.digest), environment, definition)
        later[identity] = Later(
            names.get(case.operation_digest, "Operation not held yet"),
            case.implementation,
            workloads.summary(workload),
            environments.device_of(environment).product,
            workloads.dtypes(workload),
            case.values,
            implausible=_why_held(case, physics),
        )
    return later


def _why_held(case: MeasuredCase, physics: Physics) -> str:
    for run in case.runs:
        for finding in findings_of(run_columns(run) | {"suspicious": ""}, physics):
            if finding.holds:
                return finding.message
    return ""


def _short_note(report: Report, threshold: float | None) -> list[str]:
    short = sum(change.is_short for change in report.changes)
    if not short:
        return []
    percent = SHORT_THRESHOLD if threshold is None else threshold
    return [
        f"For {cases_text(short)} the history is too short to show its noise "
        f"(under {ENOUGH} commits), so a threshold of {percent:g}% applies."
    ]


def _age_note(report: Report) -> list[str]:
    now = timezone.now()
    baselines = [change.baseline for change in report.changes if change.baseline]
    old = [commit for commit in baselines if now - commit.committed_at > OLD_BASELINE]
    if not old:
        return []
    oldest = min(old, key=lambda commit: commit.place)
    return [
        f"The baseline is old for {cases_text(len(old))}: it goes back to {oldest} on "
        f"{report.against}, made {(now - oldest.committed_at).days:,} days ago. "
        "What changed since then may show here too."
    ]


def _explain_no_match(
    report: Report, project: Project, held: Series | None, was_narrowed: str
) -> None:
    if held is None:
        others = ", ".join(branches_of(project, 10))
        report.is_incomparable = bool(others)
        hint = f"It has results for {others}." if others else "Publish a commit to start."
        report.notes.append(f"{project} has no results for {report.against}. {hint}")
    elif not was_narrowed:
        ours = next(change.case for change in report.changes if change.verdict == NEW)
        operation = Q(workload__operation__name=ours.operation)
        code = Q(implementation=ours.implementation)
        on_branch = series_on(project, held.branch)
        alike = (on_branch.filter(same).first() for same in (operation & code, operation, code))
        nearest = next(filter(None, alike), held)
        pairs = zip(Later._fields[:3], Later.of(nearest), ours, strict=False)
        differs = next(
            (f"{name}: {was} → {now}" for name, was, now in pairs if was != now),
            "the workload's correctness check, or the implementation's file or symbol",
        )
        report.is_incomparable = True
        report.notes.append(f"No case is on {held.branch}. The nearest differs in {differs}.")
