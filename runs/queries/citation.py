from datetime import date

from runs.models import Run
from runs.policy.units import format_value


def citation_text(run: Run, permalink: str, accessed: date) -> str:
    result = run.get_status_display()
    if run.status == "passed" and run.value is not None:
        result = f"{format_value(run.value, run.unit)} {run.group.metric_label}"
    retraction = (
        f" Retracted on {run.retracted_at:%Y-%m-%d}: {run.retraction_reason}"
        if run.retracted_at
        else ""
    )
    return (
        f"{run.title}. {result}, {run.rank_text}. Source: {run.source.name}. "
        f"KernelIndex, {run.digest}. {permalink} (accessed {accessed.isoformat()}).{retraction}"
    )
