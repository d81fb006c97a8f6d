"""Runs as JSON."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest

from runs.api.floors import limit_json
from runs.manifests.canonical import hex_of
from runs.models import Flag, Point, Run, Source
from runs.models.manifest import Addressed
from runs.policy.noise import Gap
from runs.queries.dossier import Dossier
from runs.queries.trust import Trust
from runs.queries.urls import absolute_url

Json = dict[str, Any]


def instant(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z") if moment else None


def number(value: float | None) -> float | None:
    """Whole nanoseconds read 416169, not 416169.0."""
    return int(value) if value is not None and value == int(value) and abs(value) < 2**53 else value


def named(row: Any) -> Json | None:
    return {"slug": row.slug, "name": row.name} if row else None


def url_of(request: HttpRequest, row: Any) -> str:
    return absolute_url(request, row.get_absolute_url())


def gap_json(gap: Gap | None) -> Json | None:
    if gap is None:
        return None
    return {
        "ratio": gap.ratio,
        "tooClose": gap.too_close,
        "spreadKnown": gap.spread_known,
        "explanation": gap.explanation,
    }


def run_brief(request: HttpRequest, run: Run) -> Json:
    """Needs no link of the run but its implementation."""
    return {
        "id": run.hex,
        "digest": run.digest,
        "url": url_of(request, run),
        "implementation": run.implementation_name,
        "value": number(run.value),
        "unit": run.unit or None,
        "evidence": run.evidence_word,
        "selfPublished": run.self_published,
        "observedAt": instant(run.observed_at),
    }


def run_row(request: HttpRequest, run: Run) -> Json:
    return run_brief(request, run) | {
        "status": run.status,
        "statistic": run.statistic or None,
        "comparisonKey": run.group.key,
        "rank": run.rank,
        "groupSize": run.group.size,
        "shareOfLimit": (limit := run.limit) and limit.share,
        "ineligibleReasons": run.ineligible_reasons,
        "flagged": run.flag_count > 0,
        "disputed": run.disputed,
        "exposed": run.exposed,
        "hardware": run.hardware.name if run.hardware else None,
        "operation": run.operation.slug if run.operation else None,
        "project": run.project.slug if run.project else None,
        "source": run.source.slug,
    }


def _primary(run: Run) -> Json | None:
    if run.value is None:
        return None
    spread = {"low": number(run.low), "high": number(run.high)}
    return {
        "metric": run.group.metric.partition(":")[0],
        "statistic": run.statistic,
        "unit": run.unit,
        "value": number(run.value),
        "sampleCount": run.sample_count,
        "uncertainty": None if run.low is None else spread,
        "minimum": number(run.minimum),
        "maximum": number(run.maximum),
    }


def part(digest: str | None, row: Addressed | None, *columns: str) -> Json:
    """A referenced manifest, which may not be stored yet."""
    described = {column: getattr(row, column, None) for column in columns}
    return {"digest": digest, "held": row is not None, **described, "spec": row and row.spec}


def _leader_id(run: Run) -> str | None:
    leader = run.group.leader_id
    if leader is None or leader == run.id:
        return run.hex if leader else None
    return hex_of(Run.objects.values_list("manifest", flat=True).get(id=leader))


def _cohort(request: HttpRequest, run: Run) -> Json:
    group = run.group
    return {
        "comparisonKey": group.key,
        "profile": run.profile,
        "rank": run.rank,
        "size": group.size,
        "eligible": not run.ineligible_reasons,
        "ineligibleReasons": run.ineligible_reasons,
        "headRunId": _leader_id(run),
        "noiseBand": group.noise_band,
        "url": url_of(request, group),
    }


def _lifecycle(run: Run, trust: Trust) -> Json:
    retraction = {"at": instant(run.retracted_at), "reason": run.retraction_reason}
    earlier = next(iter(trust.supersedes), None)
    return {
        "retracted": retraction if run.retracted_at else None,
        "disputed": run.disputed,
        "supersedesId": earlier.hex if earlier else None,
        "supersededById": run.superseded_by.hex if run.superseded_by else None,
    }


def _series(request: HttpRequest, run: Run) -> Json | None:
    if not (point := Point.objects.of(run)):
        return None
    commit, url = point.commit, url_of(request, point.series)
    at = instant(commit.committed_at)
    return {"commit": commit.sha, "branch": commit.branch, "committedAt": at, "url": url}


def _flag(flag: Flag) -> Json:
    decision = {"state": flag.state, "reason": flag.reason or None}
    return {"code": flag.code, "message": flag.message, "holds": flag.holds, **decision}


def source_credit(source: Source) -> Json:
    columns = ("slug", "name", "kind", "url", "license", "attribution")
    return {column: getattr(source, column) or None for column in columns}


def _provenance(run: Run) -> Json:
    return {
        "source": source_credit(run.source),
        "benchmark": run.benchmark or None,
        "externalId": run.external_label or None,
    }


def run_detail(request: HttpRequest, run: Run) -> Json:
    dossier, group = Dossier(run), run.group
    trust = Trust(dossier)
    holder = dossier.workload or dossier.implementation
    return {
        "run": {
            "id": run.hex,
            "digest": run.digest,
            "title": run.title,
            "status": run.status,
            "observedAt": instant(run.observed_at),
            "publishedAt": instant(run.published_at),
            "url": url_of(request, run),
        },
        "primary": _primary(run),
        "cohort": _cohort(request, run),
        "evidence": run.evidence_word,
        "selfPublished": run.self_published,
        "evidenceMissing": trust.missing_text or None,
        "lifecycle": _lifecycle(run, trust),
        "series": _series(request, run),
        "flags": [_flag(flag) for flag in trust.flags if flag.stands],
        "clearedFlags": [_flag(flag) for flag in trust.flags if not flag.stands],
        "floor": limit_json(run.limit),
        "advisories": [{"id": each.id, "title": each.title} for each in trust.advisories],
        "history": [
            {"at": instant(event.at), "action": event.action, "reason": event.reason}
            for event in trust.history
        ],
        "implementation": part(run.implementation_digest, run.implementation, "slug", "name"),
        "project": named(run.project),
        "operation": part(
            holder.operation_digest if holder else None, run.operation, "slug", "name"
        ),
        "workload": part(group.workload_digest, group.workload, "summary", "bounds"),
        "protocol": part(group.protocol_digest, group.protocol, "name"),
        "environment": part(group.environment_digest, group.environment, "name"),
        "hardware": named(run.hardware),
        "correctness": {
            "statement": dossier.correctness_statement,
            "policy": dossier.policy or None,
            "measured": dossier.spec.get("correctness"),
        },
        "measurements": dossier.measurements,
        "artifacts": [
            {
                "role": each.role,
                "digest": each.digest,
                "uri": each.uri or None,
                "fileName": each.file_name or None,
                "sizeBytes": each.size_bytes,
                "license": (each.artifact and each.artifact.license) or None,
                "public": bool(each.artifact and each.artifact.released),
                "available": each.file.can_be_had,
            }
            for each in dossier.attachments
        ],
        "provenance": _provenance(run),
        "sourceNativeMetrics": dossier.source_metrics,
        "manifest": dossier.manifests,
    }
