"""From a table whose roles are settled to its results, with repeated rows as one."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from runs.importers.results import spelling
from runs.importers.results.builder import Result
from runs.importers.results.dates import instant
from runs.importers.results.facts import fact
from runs.importers.results.tables import Row
from runs.importers.tabular import cells, words
from runs.importers.tabular.outcomes import NOT_RUN, Outcome, OutcomeReader, merged
from runs.importers.tabular.series import Series
from runs.importers.tabular.sheets import TRITONBENCH
from runs.importers.tabular.subjects import Subjects
from runs.manifests.problems import InvalidInput, Where
from runs.policy.gpus import identify
from runs.policy.units import UNITS
from runs.policy.workloads import UNKNOWN


@dataclass
class _Repeats:
    result: Result
    outcomes: list[Outcome]


class ResultReader:
    """Reads the rows twice: first to learn which are repetitions, so that only those are held."""

    def __init__(self, subjects: Subjects) -> None:
        table, tool = subjects.table, subjects.tool
        self.subjects, self.table, self.bundle = subjects, table, table.bundle
        self.layout, self.by_role = subjects.layout, subjects.by_role
        self.outcomes = OutcomeReader(
            self.by_role.get("unit"), self.by_role.get("samples"), table.sheet.unit
        )
        self.outcomes.takes_any_message = tool == TRITONBENCH
        self.repeated_cases: set[int] = set()
        self.reference: str | None = None
        self.errors = [c for c in self.layout.having("figure", "ignore") if c.words & words.ERRORS]

    def _moment(self, result: Result) -> str:
        if not result.date:
            return ""
        return instant(result.date, result.date_order or fact(self.bundle, "date_order").text(""))

    def _keys(self, result: Result) -> tuple[int, str]:
        """Of its group, and of the run that it is a repetition of."""
        device = identify(result.gpu).product if result.gpu else ""
        parameters = spelling.split_parameters(result.parameters)
        case = repr((result.benchmark, parameters, result.method, result.software, device))
        # Numbered repetitions each have their own time of day.
        moment = self._moment(result)[: 10 if "repetition" in self.by_role else None]
        return hash(case), f"{case}{result.code}{result.comparator}{moment}"

    def _readings(self, row: Row, subject: Result) -> Iterator[tuple[Result, Series]]:
        return ((self.subjects.of_series(subject, each), each) for each in self.layout.series)

    def _survey(self) -> Counter[int]:
        """How often each run occurs. Faults wait for the second reading."""
        counts: Counter[int] = Counter()
        first: dict[int, int] = {}
        judged, unjudged = set(), set()
        for row in self.table.rows():
            with suppress(InvalidInput):
                for result, series in self._readings(row, self.subjects.of_row(row)):
                    case, run = self._keys(result)
                    key, content = hash(run), hash(row.cells[series.value.key])
                    counts[key] += 1
                    unit = self.subjects.cell(row, "unit").value
                    if first.setdefault(hash((key, unit)), content) != content:
                        self.repeated_cases.add(case)
                    checks = (row.cells[column.key] for column in series.having("correct"))
                    if any(cells.verdict_in(text) is not None for text in checks):
                        judged.add(result.code.name)
                    elif "correct" in self.by_role and row.cells[series.value.key][:1].isdigit():
                        unjudged.add(result.code.name)
        # What the others were checked against has no verdict of its own.
        is_template = self.layout.is_ours and any(
            c.key in words.TEMPLATE_ROLES for c in self.layout.having("correct")
        )
        if judged and len(unjudged - judged) == 1 and not is_template:
            [self.reference] = unjudged - judged
        return Counter({key: count for key, count in counts.items() if count > 1})

    def _finished(self, repeats: _Repeats) -> Iterator[Result]:
        result, outcomes = repeats.result, repeats.outcomes
        runs = merged(outcomes) if len(outcomes) > 1 else outcomes
        method = result.method
        if (
            method.statistic == UNKNOWN
            and self.repeated_cases
            and self._keys(result)[0] in self.repeated_cases
        ):
            method = replace(method, statistic="median")
        for run in runs:
            figure, note = run.figure, result.note
            if figure and method.statistic in ("best", "worst"):
                is_least = UNITS[figure.unit].lower_is_better == (method.statistic == "best")
                method = replace(method, statistic="minimum" if is_least else "maximum")
            if figure and run not in outcomes:
                note = f"The median of {figure.samples} rows. {note}".strip()
                others = {k: v for k, v in figure.others.items() if k != method.statistic}
                figure = replace(figure, others=others)
            is_checked = run.is_checked or result.code.name == self.reference
            yield replace(
                result,
                method=method,
                status=run.status,
                figures=[replace(figure, statistic=method.statistic)] if figure else [],
                comparator="author_checked" if is_checked else result.comparator,
                metrics=run.metrics,
                note=note,
            )
        if len(outcomes) > len(runs):
            is_exact = all(each == outcomes[0] for each in outcomes)
            reason = (
                "exact repeat of an earlier row" if is_exact else "row merged into its run's median"
            )
            self.bundle.skip(reason, len(outcomes) - len(runs))

    def results(self) -> Iterator[Result]:
        """Errors go to the bundle."""
        expected, waiting = self._survey(), dict[str, _Repeats]()
        if self.repeated_cases and self.table.label_line:
            raise InvalidInput.at(
                Where(self.table.file.name, self.table.label_line),
                "seems to label the rows below it, which would pass for repetitions of others. "
                "Give such labels a column, or remove the row",
            )
        for row in self.table.rows():
            readings = []
            with self.bundle.collecting():
                readings = list(self._readings(row, self.subjects.of_row(row)))
            for result, series in readings:
                done = None
                with self.bundle.collecting():
                    outcome = self.outcomes.read(row, series)
                    if outcome.status == NOT_RUN:
                        text = row.cells[series.value.key]
                        self.bundle.skip("case that was not run" if text else "empty cell")
                    else:
                        self._warn_of_broken_output(row, outcome)
                        done = self._gather(result, outcome, expected, waiting)
                if done:
                    yield from self._finished(done)
        for repeats in waiting.values():
            yield from self._finished(repeats)
        if self.outcomes.read_bits:
            self.bundle.warn(
                f"{self.table.file.name}: a rate with a small b was read as bits a second."
            )

    def _warn_of_broken_output(self, row: Row, outcome: Outcome) -> None:
        """A kernel that writes NaN is often the fastest, but pandas prints a blank as NaN too."""
        for column in self.errors if outcome.figure and not outcome.is_checked else ():
            if cells.is_not_finite(row.cells[column.key]):
                self.bundle.warn(
                    f"{self.table.file.name}: {column.heading} holds nan or inf beside a result "
                    "that will be ranked. If its output was wrong, write FAIL as its value."
                )

    def _gather(
        self, result: Result, outcome: Outcome, expected: Counter[int], waiting: dict[str, _Repeats]
    ) -> _Repeats | None:
        """Returns a run once all of its rows are in."""
        run = self._keys(result)[1] if expected else ""
        if hash(run) not in expected:
            return _Repeats(result, [outcome])
        repeats = waiting.setdefault(run, _Repeats(result, []))
        repeats.outcomes.append(outcome)
        if self._moment(result) > self._moment(repeats.result):
            repeats.result = result
        return waiting.pop(run) if len(repeats.outcomes) == expected[hash(run)] else None
