"""`gpu:B200` and its kind. A filter that is given twice allows either value."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from runs.models.implementation import has_public_code
from runs.policy.evidence import Level
from runs.policy.licenses import is_permissive, names_license
from runs.policy.model_names import model_name
from runs.policy.serving_words import plain_model
from runs.policy.words import key_of, split_words
from runs.search.dtypes import answers_to, dtype_named
from runs.search.hardware import same_model
from runs.search.index import Index
from runs.search.makers import Maker, Makers
from runs.search.question import Question, Wanted
from runs.search.words import terms_of

FILTERS = (
    "gpu",
    "dtype",
    "family",
    "model",
    "source",
    "project",
    "language",
    "license",
    "evidence",
)
SPELLINGS = {name: name for name in FILTERS} | {
    "licence": "license",
    "hardware": "gpu",
    "lang": "language",
}
PUBLIC_CODE = has_public_code("implementation__")
LICENSES = "implementation__code_license__in"
_LOOKUPS = {
    "source": "source__in",
    "project": "project__in",
    "language": "implementation__language__in",
    "license": LICENSES,
}
_LEVELS = {level.word: level.value for level in Level}


def apply_filter(question: Question, index: Index, name: str, value: str, strict: bool) -> str:
    """Adds the condition, and returns the value as it was understood."""
    found, shown = _meaning(index, name, value)
    if not found:
        question.hints.append(_no_such(index, name, value))
        if name in ("gpu", "model"):
            question.absences[value] = question.hints[-1]
    if name == "source":
        question.sources |= found
    if name in _LOOKUPS:
        question.run_filters.setdefault(_LOOKUPS[name], set()).update(found)
    elif name == "evidence":
        least = min(found, default=len(Level))
        question.run_filters["evidence__gte"] = min(
            least, question.run_filters.get("evidence__gte", least)
        )
    else:
        wanted: Wanted = getattr(question, name)
        wanted.names.append(shown)
        wanted.values |= found
        wanted.strict |= strict
        if name == "gpu":
            wanted.near |= same_model(index.gpus, value)
            question.accelerators = _serving(index, name, value).union(question.accelerators or ())
        elif name == "model":
            question.served |= _serving(index, name, value)
    return shown


def exclude(question: Question, index: Index, name: str, value: str) -> str | None:
    """For `-gpu:B200`, after all else is read. Returns the value, or None if it cannot be done."""
    found, shown = _meaning(index, name, value)
    entries = index.lexicon.entries
    if name == "gpu":
        if not question.gpu:
            question.gpu = Wanted([f"not {shown}"], set(index.hardware))
        question.gpu.values -= found
        question.gpu.strict = True
        allowed = question.accelerators
        if allowed is None:
            allowed = index.serving.accelerators
        question.accelerators = allowed - _serving(index, name, value)
    elif name == "dtype":
        question.excluded.update(e for e in entries if any(map(e.has_dtype, found)))
    elif name == "family":
        question.excluded.update(e for e in entries if e.family in found)
    elif name == "model":
        question.excluded.update(e for e in entries if found.intersection(e.models))
        question.excluded_served |= _serving(index, name, value)
    elif name in ("source", "language", "license"):
        every = (
            {row[0] for row in index.sources} if name == "source" else {"", *_choices(index, name)}
        )
        question.run_filters[_LOOKUPS[name]] = (
            question.run_filters.get(_LOOKUPS[name], every) - found
        )
    else:
        return None
    if not (found or _serving(index, name, value)):
        question.hints.append(_no_such(index, name, value))
    return shown


def _serving(index: Index, name: str, value: str) -> set[str]:
    """What serving runs call this GPU or model."""
    if name == "gpu":
        return index.serving.accelerators_called(value)
    return index.serving.models.meant_by(value) if name == "model" else set()


def _meaning(index: Index, name: str, value: str) -> tuple[set[Any], str]:
    key = key_of(value)
    match name:
        case "gpu":
            ids = index.gpus.get(key, set())
            return ids, index.hardware[min(ids)].name if len(ids) == 1 else value
        case "dtype":
            dtype = dtype_named(key) or value.lower()
            known = dtype_named(key) or any(
                dtype in entry.dtypes for entry in index.lexicon.entries
            )
            return {dtype} if known else set(), dtype
        case "model":
            return index.lexicon.models.meant_by(value), value
        case "family":
            asked = _terms(value)
            families = index.lexicon.families
            return {each for each in families if asked and asked <= _terms(each)}, value
        case "source":
            sources = index.sources_by_key.get(key, {})
            return set(sources), next(iter(sources.values())) if len(sources) == 1 else value
        case "project":
            projects = _projects_named(index.common.projects, value)
            shown = projects[0].name if len(projects) == 1 else value
            return {project.project_id for project in projects}, shown
        case "language":
            return {each for each in index.languages if each.lower() == value.lower()}, value
        case "license" if key == "permissive":
            return set(filter(is_permissive, index.licenses)), "permissive"
        case "license":
            return {each for each in index.licenses if names_license(each, value)}, value
    return ({_LEVELS[key]}, f"{key} or better") if key in _LEVELS else (set(), value)


def _projects_named(projects: Makers, value: str) -> list[Maker]:
    key = key_of(value)
    return (
        projects.having(("slug", value.lower()))
        or projects.having(("key", key), ("slug key", key))
        or [each for each in projects.with_word_starting(key) if key and each.key.startswith(key)]
    )


def _terms(text: str) -> set[str]:
    return {term for term, _, _ in terms_of(split_words(text))}


def _no_such(index: Index, name: str, value: str) -> str:
    if name == "evidence":
        return f"“{value}” is not an evidence level. The levels are {', '.join(_LEVELS)}."
    known = sorted(set(_choices(index, name)) - {""})
    by_key = {key_of(each): each for each in known}
    close = [by_key[key] for key in get_close_matches(key_of(value), by_key, n=3)]
    if name == "model":
        close = [model_name(tag) for tag in index.lexicon.models.like(value)[:3]] or close
    offered = known if len(known) <= 8 else close
    advice = f" Try {', '.join(offered)}." if offered else ""
    label = {"gpu": "GPU", "license": "licence"}.get(name, name)
    if _serving(index, name, value):
        return f"The index has serving results for the {label} “{value}”, but no kernel results."
    return f"The index has no results for the {label} “{value}”.{advice}"


def _choices(index: Index, name: str) -> Iterable[str]:
    match name:
        case "gpu":
            return (row.name for row in index.hardware.values())
        case "dtype":
            return (each for e in index.lexicon.entries for d in e.dtypes for each in answers_to(d))
        case "model":
            tagged, served = index.lexicon.models.parts, index.serving.models.parts
            return (*map(model_name, tagged), *map(plain_model, served))
        case "family":
            return index.lexicon.families
        case "source":
            return (slug for _, slug, _ in index.sources)
        case "project":
            return (project.name for project in index.common.projects.all)
    return index.languages if name == "language" else index.licenses


def unknown_filter(name: str) -> str:
    close = get_close_matches(name, SPELLINGS, n=1)
    advice = f"Did you mean {SPELLINGS[close[0]]}:? " if close else ""
    filters = " ".join(f"{each}:" for each in FILTERS)
    return f"“{name}:” is not a filter, so it was left out. {advice}The filters are {filters}"
