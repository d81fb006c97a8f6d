"""From a table whose roles are settled to its results, with repeated rows as one."""

from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from runs.importers.results.builder import Result
from runs.importers.results.figures import Figure
from runs.importers.results.tables import key_of
from runs.importers.tabular.outcomes import NOT_RUN, Outcome, OutcomeReader, merged
from runs.importers.tabular.subjects import RowDetails, Subject, Subjects
from runs.manifests.problems import InvalidInput, Where
from runs.policy.units import UNITS
from runs.policy.workloads import UNKNOWN


@dataclass(slots=True)
class _Repeats:
    subject: Subject
    details: RowDetails
    outcomes: list[Outcome]


class ResultReader:
    """Reads the rows twice: first to learn which are repetitions, so that only those are held."""

    def __init__(self, subjects: Subjects) -> None:
        self.subjects, self.table, self.bundle = subjects, subjects.table, subjects.table.bundle
        self.layout, self.by_role = subjects.layout, subjects.by_role
        self.outcomes = OutcomeReader(
            self.table, self.layout.series, self.by_role.get("unit"), self.by_role.get("samples")
        )
        self.repeated_cases: set[int] = set()

    def _run_key(self, subject: Subject, details: RowDetails) -> Hashable:
        """Equal for the repetitions of one run."""
        moment = details.moment
        if "repetition" in self.by_role:
            # Numbered repetitions each have their own time of day, so only the day counts.
            moment = moment.partition("T")[0]
        return subject.group_key, subject.code, subject.set_up.comparator, moment

    def _survey(self) -> Counter[int]:
        """How often each run occurs. Faults wait for the second reading."""
        counts: Counter[int] = Counter()
        first: dict[int, int] = {}
        unit_column = self.by_role.get("unit")
        for row in self.table.rows():
            unit = row.cells[unit_column.key] if unit_column else ""
            with suppress(InvalidInput):
                subjects, details = self.subjects.of_row(row)
                for subject in subjects:
                    key = hash(self._run_key(subject, details))
                    counts[key] += 1
                    content = hash(row.cells[subject.series.value.key])
                    if first.setdefault(hash((key, unit)), content) != content:
                        self.repeated_cases.add(hash(subject.group_key))
        return Counter({key: count for key, count in counts.items() if count > 1})

    def _finished(self, repeats: _Repeats) -> Iterator[Result]:
        subject, details, outcomes = repeats.subject, repeats.details, repeats.outcomes
        series, work, set_up, code = subject
        runs = merged(outcomes) if len(outcomes) > 1 else outcomes
        method = set_up.method
        if method.statistic == UNKNOWN and hash(subject.group_key) in self.repeated_cases:
            method = replace(method, statistic="median")
        where = details.where.at(series.value.heading) if series.implementation else details.where
        references = self.layout.references
        is_reference = bool(references) and key_of(code.name) in references
        for run in runs:
            figure, note = run.figure, details.note
            figures: list[Figure] = []
            if figure:
                if method.statistic in ("best", "worst"):
                    is_least = UNITS[figure.unit].lower_is_better == (method.statistic == "best")
                    method = replace(method, statistic="minimum" if is_least else "maximum")
                others = figure.others
                if run not in outcomes:
                    note = f"The median of {figure.samples} rows. {note}".strip()
                    others = {k: v for k, v in others.items() if k != method.statistic}
                figures = [
                    Figure(figure.value, figure.unit, method.statistic, figure.samples, others)
                ]
            is_checked = run.is_checked or is_reference
            yield Result(
                where,
                work.operation,
                method,
                code,
                work.parameters,
                other_names=[self.table.sheet.title],
                status=run.status,
                figures=figures,
                comparator="author_checked" if is_checked else set_up.comparator,
                gpu=set_up.gpu,
                software=set_up.software,
                date=details.date,
                date_order=details.date_order,
                metrics=run.metrics,
                note=note,
                set_up_facts=self.table.fact,
            )
        if len(outcomes) > len(runs):
            is_exact = all(each == outcomes[0] for each in outcomes)
            reason = (
                "exact repeat of an earlier row" if is_exact else "row merged into its run's median"
            )
            self.bundle.skip(reason, len(outcomes) - len(runs))

    def results(self) -> Iterator[Result]:
        """Errors go to the bundle."""
        expected, waiting = self._survey(), dict[Hashable, _Repeats]()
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
            subjects: list[Subject] = []
            with self.bundle.collecting():
                subjects, details = self.subjects.of_row(row)
            for subject in subjects:
                done = None
                with self.bundle.collecting():
                    outcome = self.outcomes.read(row, subject.series)
                    if outcome.status == NOT_RUN:
                        text = row.cells[subject.series.value.key]
                        self.bundle.skip("case that was not run" if text else "empty cell")
                    else:
                        done = self._gather(
                            _Repeats(subject, details, [outcome]), expected, waiting
                        )
                if done:
                    yield from self._finished(done)
        for repeats in waiting.values():
            yield from self._finished(repeats)
        if self.outcomes.read_bits:
            self.bundle.warn(
                f"{self.table.file.name}: a rate with a small b was read as bits a second."
            )

    def _gather(
        self, latest: _Repeats, expected: Counter[int], waiting: dict[Hashable, _Repeats]
    ) -> _Repeats | None:
        """Returns a run once all of its rows are in."""
        if not expected:
            return latest
        run = self._run_key(latest.subject, latest.details)
        if hash(run) not in expected:
            return latest
        repeats = waiting.setdefault(run, latest)
        if repeats is not latest:
            repeats.outcomes += latest.outcomes
            if latest.details.moment > repeats.details.moment:
                repeats.subject, repeats.details = latest.subject, latest.details
        return waiting.pop(run) if len(repeats.outcomes) == expected[hash(run)] else None
