"""What a batch's tables would give, and the guesses that someone has to accept first."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from typing import Any

from runs.importers.readings.roles import TableReading, names_of
from runs.manifests.problems import printable

# As JSON, since it goes to pages, into an import's preview and through the API alike.
Outline = dict[str, Any]
MOST_GROUPS = 24
MOST_SENTENCES = 200
NOT_ACCEPTED = (
    "Nothing was published, since the reading has guesses. If they are right, add --accept. To "
    "change them, use --column HEADING=ROLE and --fact, or edit what --save-reading FILE writes "
    "and give it to --reading."
)
GOING_ON = "This goes on with the proposed reading. Publishing it needs --accept."


def outline_of(tables: Sequence[TableReading], skipped: Mapping[str, int]) -> Outline | None:
    """None if no table was read."""
    if not tables:
        return None
    guesses, left_out = [], []
    for name, table in zip(names_of(tables), tables, strict=True):
        prefix = f"{name}: " if len(tables) > 1 else ""
        guesses += [printable(prefix + guess) for guess in table.guesses]
        left_out += [printable(prefix + part) for part in table.left_out]
    left_out += [f"{count:,} × {reason}" for reason, count in skipped.items()]
    # The tables take turns, so that each is seen.
    turns = zip_longest(*(table.groups.shown.values() for table in tables))
    groups = (group for turn in turns for group in turn if group)
    return {
        "groups": [group.as_json() for group in islice(groups, MOST_GROUPS)],
        "totalGroups": sum(table.groups.total for table in tables),
        "failedRuns": sum(table.groups.failed_runs for table in tables),
        "guesses": _shortened(guesses),
        "leftOut": _shortened(left_out),
    }


def proposal_of(tables: Sequence[TableReading], skipped: Mapping[str, int]) -> Outline | None:
    """None if nothing was guessed."""
    is_guessed = any(table.guesses for table in tables)
    return outline_of(tables, skipped) if is_guessed else None


def _shortened(sentences: list[str]) -> list[str]:
    others = len(sentences) - MOST_SENTENCES
    return [*sentences[:MOST_SENTENCES], f"And {others:,} more."] if others > 0 else sentences


def outline_lines(outline: Outline) -> Iterator[str]:
    """To print: the groups with their members, then each guess, then what was left out."""
    groups, total = outline["groups"], outline["totalGroups"]
    if total > len(groups):
        yield f"groups (the first {len(groups)} of {total:,}):"
    elif groups:
        yield "groups:"
    for group in groups:
        checked = "output checked" if group["checked"] else ""
        parts = (group["operation"], group["case"], group["hardware"], checked)
        yield printable("  " + " · ".join(filter(None, parts)))
        for run in group["runs"]:
            yield printable(f"    {run['rank']}. {run['implementation']}  {run['display']}")
        if group["size"] > len(group["runs"]):
            yield f"    and {group['size'] - len(group['runs']):,} more"
    if outline["failedRuns"]:
        yield f"failed runs: {outline['failedRuns']:,}"
    for title, sentences in (("guesses", outline["guesses"]), ("left out", outline["leftOut"])):
        if sentences:
            yield f"{title}:"
        yield from (f"  {sentence}" for sentence in sentences)
