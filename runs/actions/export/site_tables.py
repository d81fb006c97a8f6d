"""Our own tables. Each is declared once, for both writing an export and restoring one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Case, F, Q, QuerySet, TextField, Value, When

from runs.actions.bulk import ids_by, insert, pages, update
from runs.actions.export import public
from runs.manifests.problems import InvalidInput, Where
from runs.models import (
    Advisory,
    Artifact,
    AuditEvent,
    ComparisonGroup,
    Flag,
    Hardware,
    Implementation,
    Operation,
    Project,
    Protocol,
    Rerun,
    RerunRequest,
    Run,
    RunAlias,
    Runner,
    SlugRedirect,
    Source,
    Tombstone,
    Workload,
)

# Raise it when a restore must read these tables differently, and keep reading the earlier ones.
VERSION = 1
LOOSE, END = "site_manifests", "site_end"
ORPHANED = "Superseded by a run that was later withdrawn."
Row = dict[str, Any]


@dataclass(frozen=True)
class SiteTable:
    """With `key`, a restore sets `columns` on rows that it has published; else it adds rows."""

    model: Any
    rows: Callable[[], QuerySet[Any]]
    columns: str
    key: str = ""
    # A column of row ids, with the model and the column by which other sites know those rows.
    links: dict[str, tuple[Any, str]] = field(default_factory=dict)
    # Columns whose public value is not the stored one.
    masks: dict[str, Any] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [*self.key.split(), *self.columns.split(), *self.links]

    def exported(self) -> Iterator[Row]:
        wanted = {f"as_{name}": self.masks.get(name, F(name)) for name in self.names}
        for page in pages(
            self.rows().values("pk", **wanted), size=50 if self.model is Artifact else 900
        ):
            rows = [{name: row[f"as_{name}"] for name in self.names} for row in page]
            for name, (model, column) in self.links.items():
                targets = model.objects.filter(pk__in={row[name] for row in rows} - {None})
                known_as = dict(targets.values_list("pk", column))
                rows = [row | {name: known_as.get(row[name])} for row in rows]
            yield from rows

    def _cleaned(self, row: Row, where: Where) -> Row:
        cleaned = {}
        for name in self.names:
            column = self.model._meta.get_field(name)
            try:
                if name not in row or (row[name] is None and not column.null):
                    raise ValidationError("is required")
                plain = name in self.links or column.is_relation or row[name] in (None, "", [], {})
                cleaned[name] = row[name] if plain else column.clean(row[name], None)
            except (ValidationError, TypeError) as error:
                raise InvalidInput.at(
                    where.at(name), " ".join(getattr(error, "messages", ["is malformed"]))
                ) from None
        return cleaned

    def restore(self, located: list[tuple[Row, Where]]) -> None:
        rows = [self._cleaned(row, where) for row, where in located]
        lookups = self.links | ({self.key: (self.model, self.key)} if self.key else {})
        for name, (model, column) in lookups.items():
            ids = ids_by(model, column, (str(row[name]) for row in rows if row[name] is not None))
            ids = {str(known_as): row_id for known_as, row_id in ids.items()}
            for row, (_, where) in zip(rows, located, strict=True):
                if (known_as := row.pop(name)) is not None and str(known_as) not in ids:
                    raise InvalidInput.at(where.at(name), "names nothing that the export holds")
                row[self.model._meta.pk.attname if name == self.key else name] = ids.get(
                    str(known_as)
                )
        (update if self.key else insert)(self.model, rows)


def _redirects(model: Any, column: str, targets: Callable[[], QuerySet[Any]]) -> SiteTable:
    def rows() -> QuerySet[Any]:
        return SlugRedirect.objects.filter(
            kind=model._meta.model_name, target_id__in=targets().values("id")
        )

    return SiteTable(SlugRedirect, rows, "kind slug", links={"target_id": (model, column)})


def _of_listed_runs(model: Any) -> Callable[[], QuerySet[Any]]:
    return lambda: model.objects.filter(run__isnull=False, run__withdrawn_at=None)


_RUN = {"run_id": (Run, "manifest_id")}
_ORPHANED = Q(superseded_by__withdrawn_at__isnull=False, retracted_at=None)
_ACTOR = Case(
    When(actor__in=[AuditEvent.SOURCE, AuditEvent.RUNNER], then="actor"),
    default=Value(AuditEvent.CURATOR),
)


def _runs_with_state() -> QuerySet[Run]:
    return Run.objects.listed().filter(Q(has_history=True) | ~Q(origin="") | ~Q(suspicious=""))


# In the order in which they are restored.
SITE_TABLES = {
    "site_sources": SiteTable(
        Source,
        Source.objects.all,
        "name naming kind url license terms attribution last_synced_at",
        "slug",
    ),
    "site_projects": SiteTable(Project, public.projects, "name naming manifest_id", "slug"),
    "site_operations": SiteTable(Operation, Operation.objects.all, "name naming", "manifest_id"),
    "site_implementations": SiteTable(
        Implementation, public.implementations, "name naming", "manifest_id"
    ),
    "site_project_redirects": _redirects(Project, "slug", public.projects),
    "site_source_redirects": _redirects(Source, "slug", Source.objects.all),
    "site_operation_redirects": _redirects(Operation, "manifest_id", Operation.objects.all),
    "site_implementation_redirects": _redirects(
        Implementation, "manifest_id", public.implementations
    ),
    "site_bounds": SiteTable(
        Workload, lambda: Workload.objects.exclude(bounds=[]), "bounds", "manifest_id"
    ),
    "site_noise_bands": SiteTable(Protocol, Protocol.objects.all, "noise_band", "manifest_id"),
    "site_run_ids": SiteTable(RunAlias, _of_listed_runs(RunAlias), "id", links=_RUN),
    "site_run_states": SiteTable(
        Run,
        _runs_with_state,
        "origin completeness suspicious has_history retracted_by_source retracted_at "
        "retraction_reason",
        "manifest_id",
        links={"superseded_by_id": (Run, "manifest_id")},
        # A successor that was withdrawn is not exported, yet this run must stay unranked.
        masks={
            "superseded_by_id": Case(When(superseded_by__withdrawn_at=None, then="superseded_by")),
            "retracted_at": Case(
                When(_ORPHANED, then="superseded_by__withdrawn_at"), default="retracted_at"
            ),
            "retraction_reason": Case(
                When(_ORPHANED, then=Value(ORPHANED)),
                default="retraction_reason",
                output_field=TextField(),
            ),
        },
    ),
    "site_corrections": SiteTable(
        AuditEvent,
        _of_listed_runs(AuditEvent),
        "at actor action subject reason",
        links=_RUN,
        masks={"actor": _ACTOR},
    ),
    "site_flags": SiteTable(
        Flag,
        lambda: _of_listed_runs(Flag)().exclude(state=Flag.State.OPEN),
        "code message holds applies state reason decided_at",
        links=_RUN | {"group_id": (ComparisonGroup, "provisional_key")},
    ),
    "site_advisories": SiteTable(
        Advisory,
        Advisory.objects.all,
        "id title description evidence_url harness harness_version observed_from observed_until "
        "published_at withdrawn_at withdrawal_reason",
        links={"operation_id": (Operation, "manifest_id")},
    ),
    "site_runners": SiteTable(
        Runner,
        Runner.objects.all,
        "id operator host registered_at revoked_at revocation_reason",
        links={"hardware_id": (Hardware, "slug")},
    ),
    "site_reruns": SiteTable(
        Rerun,
        _of_listed_runs(Rerun),
        "at fingerprint machine samples failure mismatches match_reason outcome settlement",
        links=_RUN | {"runner_id": (Runner, "id")},
    ),
    "site_rerun_queue": SiteTable(
        RerunRequest, _of_listed_runs(RerunRequest), "requested_at", links=_RUN
    ),
    "site_artifacts": SiteTable(
        Artifact,
        lambda: public.artifacts().filter(released=True, has_content=True),
        "file_name has_content released content",
        "digest",
    ),
    "site_hidden_artifacts": SiteTable(
        Artifact,
        lambda: public.artifacts().filter(Q(has_content=True) | Q(withheld=True), released=False),
        "withheld",
        "digest",
        masks={"withheld": Value(True)},
    ),
    "site_withdrawals": SiteTable(
        Tombstone,
        lambda: Run.objects.filter(withdrawn_at__isnull=False),
        "digest origin withdrawn_at withdrawal_reason",
        masks={"digest": F("manifest_id")},
    ),
    "site_tombstones": SiteTable(
        Tombstone, Tombstone.objects.all, "digest origin withdrawn_at withdrawal_reason"
    ),
}
