"""The one write path: `plan` a bundle without a lock, then `apply` it in one transaction."""

from runs.actions.publish.applying import apply
from runs.actions.publish.forecasting import forecast
from runs.actions.publish.planning import Plan, plan
from runs.actions.publish.report import ImportReport

__all__ = ["ImportReport", "Plan", "apply", "forecast", "plan"]
