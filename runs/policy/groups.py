"""Which runs may be compared."""

from typing import Any, NamedTuple

from runs.manifests.canonical import digest_of, digest_of_bytes
from runs.policy.primary import Primary

NO_METRIC = "none"


def unit_of(metric: str) -> str:
    return "" if metric == NO_METRIC else metric.rpartition(":")[2]


def metric_in_words(metric: str, statistic: str) -> str:
    """Such as `mean latency`. A statistic that the source did not state is left out."""
    words = metric if statistic in ("unspecified", "unknown") else f"{statistic} {metric}"
    return words.replace("_", " ")


class GroupIdentity(NamedTuple):
    """All that decides a group. A run states it even when its workload is not held."""

    workload: str
    protocol: str
    environment: str
    metric: str

    @classmethod
    def of(cls, spec: dict[str, Any], primary: Primary | None) -> "GroupIdentity":
        metric = f"{primary.metric}:{primary.statistic}:{primary.unit}" if primary else NO_METRIC
        return cls(
            spec["workloadDigest"], spec["protocolDigest"], spec["environmentDigest"], metric
        )

    @property
    def unit(self) -> str:
        return unit_of(self.metric)

    @property
    def provisional_key(self) -> str:
        return digest_of_bytes(" ".join(("provisional", *self)).encode())

    def comparison_key(self, operation: str, correctness: str) -> str:
        parts = {"v": 1, "operation": operation, "correctness": correctness}
        return digest_of(parts | self._asdict())


def correctness_key(workload_spec: dict[str, Any]) -> str:
    return digest_of({"correctness": workload_spec["correctness"]})


def profile(source_native: bool) -> str:
    return "source_native" if source_native else "strict_exact"
