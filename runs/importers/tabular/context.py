"""Sets the facts that were given against a table's cells, and against the text above it."""

from pathlib import PurePath

from runs.importers.results.facts import PROVENANCE, missing
from runs.importers.results.tables import key_of
from runs.importers.tabular import words
from runs.importers.tabular.cases import DEVICE, case_in, device_in, mentions_a_device
from runs.importers.tabular.layout import Layout
from runs.importers.tabular.sheets import TORCH, TRITON
from runs.importers.tabular.table import SheetTable
from runs.policy.gpus import identify, known_device

# The fact that says what a column of each role would.
FACT_OF_ROLE = {"device": "gpu", "date": "observed_at"} | {
    role: role
    for role in (
        *("operation", "implementation", "unit", "statistic", "checked"),
        *("harness", "timer", "cuda", "driver", *PROVENANCE),
    )
}
_NEEDED_ROLES = ("device", "date", "operation", "implementation", "unit")
_OWN_FACT = "Give this table its own {} in what --save-reading writes, and read it with --reading"


def _is_stated(layout: Layout, role: str) -> bool:
    if any(column.distinct for column in layout.having(role)):
        return True
    return bool(layout.series) and all(getattr(each, role, "") for each in layout.series)


def _agrees_with_gpu(title: str, given: str) -> bool:
    said = set(words.words_in(f"{given} {identify(given).product}"))
    named = device_in(title)
    if named:
        return identify(named) == identify(given) or said.issuperset(words.words_in(named))
    return any(not word.isalpha() for word in said.intersection(words.words_in(title)))


def _gpu_in(title: str) -> str:
    return title if known_device(title) or DEVICE in case_in(title) else device_in(title)


def _settle_gpu(table: SheetTable) -> None:
    title = next(filter(mentions_a_device, table.sheet.context), "")[:200]
    given = table.peek("gpu")
    if title and given and not _agrees_with_gpu(title, given):
        question = f"stands under “{title}”, but the GPU was given as {given}."
        table.ask(f"{question} {_OWN_FACT.format('gpu')}", "gpu")
    elif not given and _gpu_in(title):
        table.guess("gpu", _gpu_in(title), f"The heading “{title}” names the GPU")


def _settle_operation(table: SheetTable, section: str) -> None:
    sheet, given = table.sheet, table.peek("operation")
    title = next(filter(words.operations_in, sheet.context), "")[:200]
    stated, named = words.operations_in(given), words.operations_in(title)
    if stated and named and set(stated).isdisjoint(named):
        question = f"stands under “{title}”, but the operation was given as {given}."
        table.ask(f"{question} {_OWN_FACT.format('operation')}", "operation")
    elif not given and title and sheet.tool not in (TRITON, TORCH):
        # A section's name starts with that of the GPU's section around it.
        is_its_own = words.operations_in(section) and not section.endswith(f" {title}")
        name = section if is_its_own else title
        table.guess("operation", name, f"The heading “{title}” names the operation")


def tools_operation(table: SheetTable) -> str:
    """Triton and PyTorch print it as the title, and Triton names its file after it."""
    if table.sheet.tool == TRITON:
        return table.sheet.title or PurePath(table.file.name).stem
    return table.sheet.title if table.sheet.tool == TORCH else ""


def _settle_section(table: SheetTable, layout: Layout, section: str) -> None:
    """Nothing says that a file's tables time the same thing, so their headings keep them apart."""
    is_the_gpu = known_device(section) and not layout.having("device")
    operation = table.peek("operation") or tools_operation(table)
    is_given = "section" in table.reading.facts or "section" in table.bundle.options.facts
    gpu = "" if layout.having("device") else table.peek("gpu")
    says_no_more = section in ("", operation, gpu, f"{gpu} {operation}")
    if not (is_given or is_the_gpu or says_no_more):
        table.guess("section", section, "Its heading keeps it apart from the file's other tables")


def _doubt_gaps(table: SheetTable, layout: Layout) -> None:
    """Blank cells are often merged ones, so a fact fills them only if it is told to."""
    for column in layout.having(*FACT_OF_ROLE):
        name, given = FACT_OF_ROLE[column.role], table.peek(FACT_OF_ROLE[column.role])
        is_needed = column.role in _NEEDED_ROLES and len(layout.having(column.role)) == 1
        if not (column.blanks and column.distinct and (given or is_needed)):
            continue
        if given and (column.sample == [given] or name in table.listed("fill_from_facts")):
            continue
        if column.role == "unit" and len(layout.series) == 1:
            rows = zip(column.written(), layout.series[0].value.written(), strict=True)
            if all(unit or not value[-1:].isdigit() for unit, value in rows):
                continue  # Only failed runs lack it.
        table.ask(
            "is blank in some rows. Repeat the cell above with "
            f"--fact fill_down={key_of(column.heading)}, or fill the blanks from the fact {name} "
            f"with --fact fill_from_facts={name}",
            "fill_down",
            "fill_from_facts",
            heading=column.heading,
        )


def _missing_facts(table: SheetTable, layout: Layout) -> list[str]:
    values = [each.value for each in layout.series]
    has_units = all(value.parsed.scale or value.cell_quantity for value in values)
    may_be_named = any("operation" in column.doubt for column in layout.columns)
    stated = {
        "gpu": _is_stated(layout, "device"),
        "observed_at": _is_stated(layout, "date"),
        "unit": _is_stated(layout, "unit") or table.sheet.unit or has_units,
        "operation": _is_stated(layout, "operation") or tools_operation(table) or may_be_named,
    }
    return [name for name, is_stated in stated.items() if not (is_stated or table.fact(name))]


def settle_facts(table: SheetTable, layout: Layout, section: str) -> None:
    """All that is missing is asked for at once."""
    own = table.settled.get("facts", {})
    if "gpu" not in own and not _is_stated(layout, "device"):
        _settle_gpu(table)
    if "operation" not in own and not _is_stated(layout, "operation"):
        _settle_operation(table, section)
    _settle_section(table, layout, section)
    _doubt_gaps(table, layout)
    absent = _missing_facts(table, layout)
    if absent:
        table.questions += missing(table.bundle, table.where, *absent).problems
