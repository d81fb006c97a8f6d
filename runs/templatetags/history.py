"""What other pages say of a project's history."""

from typing import Any

from django import template

from runs.models import Point, Project, Run
from runs.policy import regressions

register = template.Library()
_TONES = {"slower": "bad", "failed": "bad", "faster": "good"}
_TONES |= {"missing": "warn", "not_comparable": "warn"}


@register.filter
def tone(verdict: str) -> str:
    return _TONES.get(verdict, "")


@register.filter
def commit_url(tracking: Any, commit: Any) -> str:
    return str(tracking.commit_url(commit.sha))


@register.simple_tag
def regression_rule() -> Any:
    return regressions


@register.inclusion_tag("history/_project_link.html")
def project_history(project: Project) -> dict[str, Any]:
    return {"project": project, "has_series": project.series.public().exists()}


@register.inclusion_tag("history/_run_commit.html")
def run_commit(run: Run) -> dict[str, Any]:
    return {"run": run, "point": Point.objects.of(run)}
