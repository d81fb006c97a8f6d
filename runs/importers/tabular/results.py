"""From a table whose roles are settled to its results, with repeated rows as one."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from runs.importers.results import spelling
from runs.importers.results.builder import Result
from runs.importers.results.dates import instant
from runs.importers.results.tables import TableRow, key_of
from runs.importers.tabular.outcomes import NOT_RUN, Outcome, OutcomeReader, merged
from runs.importers.tabular.series import ResultSeries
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
        self.subjects, self.table, self.bundle = subjects, subjects.table, subjects.table.bundle
        self.layout, self.by_role = subjects.layout, subjects.by_role
        self.outcomes = OutcomeReader(
            self.table, self.by_role.get("unit"), self.by_role.get("samples")
        )
        self.repeated_cases: set[int] = set()

    def _moment(self, result: Result) -> str:
        return instant(result.date, result.date_order) if result.date else ""

    def _keys(self, result: Result) -> tuple[int, str]:
        """The key of its group, and the key of the run that it is a repetition of."""
        device = identify(result.gpu).product if result.gpu else ""
        parameters = spelling.split_parameters(result.parameters)
        case = repr((result.benchmark, parameters, result.method, result.software, device))
        moment = self._moment(result)
        if "repetition" in self.by_role:
            # Numbered repetitions each have their own time of day, so only the day counts.
            moment = moment.partition("T")[0]
        return hash(case), f"{case}{result.code}{result.comparator}{moment}"

    def _readings(self, row: TableRow, subject: Result) -> Iterator[tuple[Result, ResultSeries]]:
        return ((self.subjects.of_series(subject, each), each) for each in self.layout.series)

    def _survey(self) -> Counter[int]:
        """How often each run occurs. Faults wait for the second reading."""
        counts: Counter[int] = Counter()
        first: dict[int, int] = {}
        for row in self.table.rows():
            with suppress(InvalidInput):
                for result, series in self._readings(row, self.subjects.of_row(row)):
                    case, run = self._keys(result)
                    key, content = hash(run), hash(row.cells[series.value.key])
                    counts[key] += 1
                    unit = self.subjects.cell(row, "unit").value
                    if first.setdefault(hash((key, unit)), content) != content:
                        self.repeated_cases.add(case)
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
            is_checked = run.is_checked or key_of(result.code.name) in self.layout.references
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
        is_numbered = any(not column.guess for column in self.layout.having("repetition"))
        if self.repeated_cases and not is_numbered and not self.table.fact("repeated_rows"):
            sentence = "Rows of one implementation and case are repetitions, whose median ranks"
            self.table.guess("repeated_rows", "merge", sentence)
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
                        done = self._gather(result, outcome, expected, waiting)
                if done:
                    yield from self._finished(done)
        for repeats in waiting.values():
            yield from self._finished(repeats)
        if self.outcomes.read_bits:
            self.bundle.warn(
                f"{self.table.file.name}: a rate with a small b was read as bits a second."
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
