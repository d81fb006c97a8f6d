"""Sets a bundle's results against a branch's history. Stores nothing."""

from collections.abc import Mapping

from django.db.models import Q

from runs.derived.cases import Case, cases_of, manifests_among
from runs.importers.bundle import Bundle
from runs.manifests import kinds
from runs.manifests.problems import InvalidInput
from runs.models import Operation, Project, Series
from runs.policy import environments, workloads
from runs.policy.names import readable_name
from runs.policy.series import Identity
from runs.queries.changes import NEW, Earlier, Later, Report, changes_between
from runs.queries.history import branches_of, series_on, with_short_note


def report_on(bundle: Bundle, project: Project, branch: str, threshold: float | None) -> Report:
    """Raises InvalidInput."""
    cases = cases_of(bundle, bundle.each(kinds.RUN), project, branch)
    if bundle.problems:
        raise InvalidInput(*dict.fromkeys(bundle.problems))
    if not cases:
        raise InvalidInput.at(next(iter(bundle.formats), "input"), "holds no result to report on")
    on_branch = series_on(project, branch)
    alike = list(on_branch.filter(case_key__among={identity.case_key for identity in cases}))
    # Cases that were left out on purpose are not missing.
    expected = [] if bundle.options.only else _last_measured(project, branch, cases)
    earlier = {
        each.identity: Earlier(each, each.recent, failed=each.last_failed)
        for each in (*alike, *expected)
    }
    changes = changes_between(
        earlier,
        _later(bundle, cases),
        [each.identity for each in expected],
        specs={m.digest: m.spec for c in cases.values() for m in (c.protocol, c.environment)},
        threshold=threshold,
    )
    report = with_short_note(Report(branch, changes), threshold)
    if report.counts[NEW] == len(cases):
        _explain_no_match(report, project, on_branch.first(), was_narrowed=bundle.options.only)
    return report


def _last_measured(project: Project, branch: str, cases: Mapping[Identity, Case]) -> list[Series]:
    """At the branch's newest commit in these environments. Other jobs answer for other machines."""
    digests = {identity.environment for identity in cases}
    here = series_on(project, branch).filter(environment__manifest__among=digests)
    newest = here.order_by("-last_commit__committed_at", "-last_commit")
    return list(here.filter(last_commit=newest.values_list("last_commit", flat=True).first() or 0))


def _later(bundle: Bundle, cases: Mapping[Identity, Case]) -> dict[Identity, Later]:
    digests = {case.workload.spec["operationSpecDigest"] for case in cases.values()}
    names = dict(Operation.objects.filter(manifest__among=digests).values_list("manifest", "name"))
    for digest, sent in manifests_among(bundle, digests - names.keys(), kinds.OPERATION).items():
        names[digest] = readable_name(sent.title)
    return {
        identity: Later(
            names.get(case.workload.spec["operationSpecDigest"], "Operation not held yet"),
            case.implementation,
            workloads.summary(case.workload.spec),
            environments.device_of(case.environment.spec).product,
            case.values,
        )
        for identity, case in cases.items()
    }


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
        pairs = zip(Later._fields[:3], Later.of(nearest, ()), ours, strict=False)
        differs = next(
            (f"{name}: {was} → {now}" for name, was, now in pairs if was != now),
            "the workload's correctness check, or the implementation's file or symbol",
        )
        report.is_incomparable = True
        report.notes.append(f"No case is on {held.branch}. The nearest differs in {differs}.")
