"""What other pages say of a project's history."""

from typing import Any

from django import template

from runs.history.events import remainder_of, story_of
from runs.history.queries.overview import Overview, overview_of
from runs.models import Point, Project, Rename, Run, Step
from runs.policy import regressions, series, steps, together

register = template.Library()
_TONES = {"slower": "bad", "failed": "bad", "implausible": "bad", "faster": "good"}
_TONES |= {"missing": "warn", "not_comparable": "warn"}


@register.filter
def tone(verdict: str) -> str:
    return _TONES.get(verdict, "")


@register.filter
def commit_url(tracking: Any, commit: Any) -> str:
    return str(tracking.commit_url(commit.sha))


@register.filter
def story(step: Step) -> str:
    return story_of(step)


@register.filter
def remainder(step: Step) -> str:
    return remainder_of(step)


@register.filter
def described(rename: Rename) -> str:
    return rename.former.renamed_to(rename.series.kernel)


@register.simple_tag
def history_rules() -> dict[str, Any]:
    return {"change": regressions, "steps": steps, "series": series, "together": together}


@register.simple_tag
def history_of(project: Project) -> Overview | None:
    return overview_of(project)


@register.inclusion_tag("history/_run_commit.html")
def run_commit(run: Run) -> dict[str, Any]:
    return {"run": run, "point": Point.objects.of(run)}
