"""Where a planned batch's serving runs would rank. Writes nothing."""

from collections import defaultdict
from itertools import islice
from typing import Any

from runs.actions.publish.future_index import FutureIndex
from runs.actions.publish.serving_writer import ServingDecisions
from runs.importers.bundle import Bundle
from runs.manifests import kinds
from runs.models import ServingGroup, ServingRun
from runs.models.serving import PART_MODELS
from runs.policy import serving
from runs.policy.serving import Place, Spec
from runs.policy.serving_words import rank_basis, round_text, system_text

Json = dict[str, Any]


def _name(bundle: Bundle, kind: str, digest: str) -> str:
    held = PART_MODELS[kind].objects.filter(manifest=digest).first()
    if held:
        return held.name
    entry = bundle.get(digest, kind)
    assert entry
    return entry.details.name or entry.manifest.title


def _places(groups: dict[str, dict[str, Spec]]) -> tuple[dict[str, Place], dict[str, int]]:
    """Each run's place by its digest, and each group's size by its key."""
    places: dict[str, Place] = {}
    sizes = {}
    for key, runs in groups.items():
        found, sizes[key] = serving.places(runs)
        places |= found
    return places, sizes


def serving_forecast(bundle: Bundle, listed: int, most_chunks: int) -> Json:
    """`runs` has at most `listed` rows, new ones first."""
    decisions, index = ServingDecisions(), FutureIndex(bundle)
    new: dict[str, Spec] = {}
    known: dict[str, Spec] = {}
    for chunk in islice(bundle.chunks(kinds.SERVING_RUN), most_chunks):
        matches = decisions.take(chunk)
        new |= {entry.manifest.digest: entry.manifest.spec for entry in matches.new}
        for entry, run in matches.known:
            if run and not run.withdrawn_at:
                known[entry.manifest.digest] = entry.manifest.spec
    decisions.finish(bundle)
    keys = {
        digest: serving.comparison_key(
            spec,
            index.manifest(spec["modelDigest"], kinds.SERVED_MODEL).spec,
            index.manifest(spec["workloadDigest"], kinds.SERVING_WORKLOAD).spec,
        )
        for digest, spec in (new | known).items()
    }
    groups = {group.key: group for group in ServingGroup.objects.filter(key__among=keys.values())}
    members: dict[str, dict[str, Spec]] = defaultdict(dict)
    stored = ServingRun.objects.filter(group__key__among=groups).select_related("group", "manifest")
    for each in stored:
        if each.is_eligible:
            members[each.group.key][each.digest] = each.spec
    before, _ = _places(members)
    for digest, spec in new.items():
        if not serving.ineligible_reasons(spec):
            members[keys[digest]][digest] = spec
    leaving = {*decisions.retractions, *decisions.supersessions}
    staying = {
        key: {digest: spec for digest, spec in runs.items() if digest not in leaving}
        for key, runs in members.items()
    }
    after, sizes = _places(staying)

    def row(digest: str, spec: Spec) -> Json:
        key, (axis, value) = keys[digest], next(iter(serving.figures_of(spec).items()))
        place = after.get(digest)
        return {
            "digest": digest,
            "configuration": _name(
                bundle, kinds.SERVING_CONFIGURATION, spec["configurationDigest"]
            ),
            "model": _name(bundle, kinds.SERVED_MODEL, spec["modelDigest"]),
            "workload": _name(bundle, kinds.SERVING_WORKLOAD, spec["workloadDigest"]),
            "round": round_text(spec["harness"]),
            "system": system_text(spec["topology"]),
            "display": axis.text(value) if spec["status"] == "valid" else spec["status"],
            "known": digest in known,
            "rank": place.rank if place else None,
            "rankBasis": rank_basis(spec, place),
            "groupSize": sizes.get(key, 0),
            "groupUrl": groups[key].get_absolute_url() if key in groups else None,
        }

    return {
        "runs": [row(*each) for each in islice((new | known).items(), listed)],
        "totalRuns": bundle.count(kinds.SERVING_RUN),
        "newGroups": len(set(keys.values()) - groups.keys()),
        "ranksMoved": sum(
            after.get(digest, old).rank != old.rank for digest, old in before.items()
        ),
    }
