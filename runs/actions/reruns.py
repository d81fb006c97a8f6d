"""Takes a runner's upload. The server decides what was measured and whether it agrees."""

from dataclasses import dataclass
from typing import Any

from django.conf import settings

from runs.actions.writing import Refused, audit, writing
from runs.derived import refresh
from runs.importers.bundle import Bundle
from runs.importers.options import ReadOptions
from runs.manifests.canonical import digest_of
from runs.manifests.manifest import ValidManifest
from runs.manifests.problems import InvalidInput, Where
from runs.models import AuditEvent, Rerun, RerunRequest, Run, Runner
from runs.models.audit import Action
from runs.policy.groups import GroupIdentity
from runs.policy.primary import primary_of
from runs.policy.reruns import CONFIRMABLE, hardware_mismatch, in_unit

Dossier = dict[str, ValidManifest]


@dataclass(frozen=True)
class Upload:
    """`machine["devices"]` names the GPUs and the CPU. A repetition is a list of dossiers."""

    machine: dict[str, Any]
    repetitions: list[list[Any]]
    failure: str = ""


def _mismatches(run: Run, result: Dossier) -> dict[str, str]:
    spec = result["run"].spec
    found = {
        "implementation": (run.implementation_digest, spec["implementationDigest"]),
        "workload": (run.group.workload_digest, spec["workloadDigest"]),
    }
    if (primary := primary_of(spec)) and spec["status"] == "passed":
        kind = "unit" if in_unit(1, primary.unit, run.unit) is None else "metric"
        found[kind] = (run.group.metric, GroupIdentity.of(spec, primary).metric)
    differing = {name: theirs for name, (ours, theirs) in found.items() if ours != theirs}
    return differing | _hardware(run, [result["environment"].spec["hardware"]["product"]])


def _hardware(run: Run, devices: list[str]) -> dict[str, str]:
    kinds = {hardware_mismatch(run.hardware_name, device) for device in devices}
    if "" in kinds:
        return {}
    closest = max(kinds & CONFIRMABLE, default="hardware")
    return {closest: ", ".join(devices)}


def _closest(run: Run, results: list[Dossier]) -> Dossier:
    """A tool's output may hold many results. The one that is meant must be plain."""
    distances = [len(_mismatches(run, result)) for result in results]
    closest = [
        r for r, distance in zip(results, distances, strict=True) if distance == min(distances)
    ]
    if len(closest) > 1 and min(distances):
        raise Refused(
            f"None of the {len(results)} results has this run's digests, so the server cannot tell "
            "which is meant. Have the command measure only that one, or pass --only."
        )
    return next((r for r in closest if r["run"].spec["status"] != "passed"), closest[0])


def _parsed(upload: Upload) -> list[list[Dossier]]:
    with Bundle(ReadOptions(limits=settings.LIMITS)) as bundle:
        try:
            stated = {"machine": upload.machine, "failure": upload.failure}
            bundle.refuse_credentials(stated, Where("upload"))
            return [
                [
                    bundle.parse_dossier(raw, Where("repetitions", None, (n, i)))
                    for i, raw in enumerate(results)
                ]
                for n, results in enumerate(upload.repetitions)
            ]
        except InvalidInput as failure:
            raise Refused(str(failure)) from None


def _judge(run: Run, runner: Runner, upload: Upload) -> Rerun:
    repetitions = _parsed(upload)
    if not all(repetitions) or not (repetitions or upload.failure):
        raise Refused("Every repetition needs a result, unless the rerun is reported as failed.")
    rerun = Rerun(run=run, runner=runner, machine=upload.machine, failure=upload.failure)
    chosen = [_closest(run, results) for results in repetitions]
    rerun.lacks_result = bool(upload.failure)
    for result in chosen:
        spec, primary = result["run"].spec, primary_of(result["run"].spec)
        rerun.mismatches |= _mismatches(run, result)
        if spec["status"] != "passed" or primary is None:
            rerun.lacks_result = False
            rerun.failure = (
                rerun.failure or f"The tool reported {spec['status'].replace('_', ' ')}."
            )
        elif (
            value := in_unit(primary.value, primary.unit, run.unit)
        ) is not None and 0 < value < 1e300:
            rerun.samples.append(value)
    rerun.mismatches |= _hardware(run, upload.machine["devices"])
    names = (runner.hardware.name, run.hardware_name)
    kind = hardware_mismatch(*names)
    if kind and "hardware variant" not in (kind, hardware_mismatch(*reversed(names))):
        rerun.mismatches[kind] = f"a runner approved for {runner.hardware}"
    digests = [result["run"].digest for result in chosen]
    if run.digest in digests:
        raise Refused("That is the listed run itself, not a new measurement of it.")
    who = [runner.registered_at.isoformat(), *runner.identity]
    when = "" if digests else rerun.at.date().isoformat()
    rerun.fingerprint = digest_of([run.digest, who, when, digests, upload.failure, upload.machine])
    rerun.outcome = rerun.outcome_for(run.reading, run.group.noise_band)
    return rerun


def record_rerun(run: Run, runner: Runner, upload: Upload) -> Rerun:
    if run.rerun_obstacle:
        raise Refused(f"This run cannot be rerun. {run.rerun_obstacle}")
    rerun = _judge(run, runner, upload)
    with writing():
        if sent_before := Rerun.objects.filter(fingerprint=rerun.fingerprint).first():
            return sent_before
        rerun.save()
        audit(
            actor=AuditEvent.RUNNER,
            action=Action.RERUN_RECEIVED,
            subject=run,
            reason=f"From {runner}.",
        )
        if rerun.counts:
            RerunRequest.objects.filter(run=run).delete()
        refresh(Run.objects.filter(id=run.id))
    return rerun
