"""What search reads once for each state of the site, whether or not unlisted runs count."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from django.db.models import F, Q

from runs.models import (
    ComparisonGroup,
    Coverage,
    Implementation,
    Operation,
    OperationAlias,
    OperationTag,
    Run,
    SlugRedirect,
)
from runs.models.merge import public_redirects
from runs.models.starter import outgrown_examples
from runs.policy.words import key_of, split_words
from runs.queries.directory import listed_projects
from runs.search.lexicon import Description
from runs.search.makers import Maker, Makers
from runs.search.problems import Problems
from runs.search.serving import ServingIndex

MOST_LOOSE_GROUPS = 5000


class Common:
    def __init__(self) -> None:
        self.serving = ServingIndex()
        examples = Run.objects.filter(id__among=outgrown_examples())
        self.example_operations = set(examples.values_list("operation", flat=True))
        self.loose_groups = _loose_groups()
        self.coverage = list(Coverage.objects.values_list("operation", "hardware", "group_count"))
        # Those that are listed or have unlisted runs, by id.
        self.operations: dict[int, Description] = {}
        self.listed_operations: set[int] = set()
        self.run_counts: dict[int, int] = {}
        self.unlisted_counts: dict[int, int] = {}
        self._read_operations()

    def _read_operations(self) -> None:
        aliases = _grouped(OperationAlias.objects.order_by("id").values_list("operation", "alias"))
        tags = _grouped(
            OperationTag.objects.listed().order_by("id").values_list("operation", "tag")
        )
        operations = Operation.objects.filter(Q(is_listed=True) | Q(unlisted_count__gt=0))
        described = ("slug", "name", "family", "manifest", "dtypes")
        rows = operations.order_by("id").values_list(
            "id", "is_listed", "run_count", "unlisted_count", *described
        )
        for key, is_listed, runs, unlisted_runs, slug, name, family, digest, dtypes in rows:
            self.operations[key] = Description(
                key,
                slug,
                name,
                family,
                digest,
                tuple(dtypes),
                aliases.get(key, ()),
                tags.get(key, ()),
            )
            self.run_counts[key] = runs
            self.unlisted_counts[key] = unlisted_runs
            if is_listed:
                self.listed_operations.add(key)

    @cached_property
    def problems(self) -> Problems:
        return Problems()

    @cached_property
    def projects(self) -> Makers:
        rows = listed_projects().order_by("-run_count", "id")
        named = rows.values_list("id", "slug", "name", F("run_count") + F("unlisted_count"))
        makers = map(Maker._make, named)
        # On most sites no project has a former slug, and telling the public ones is a long query.
        if not SlugRedirect.objects.filter(kind="project").exists():
            return Makers(makers)
        former = public_redirects().filter(kind="project").values_list("slug", "target_id")
        return Makers(makers, former)

    @cached_property
    def project_words(self) -> set[str]:
        return {word for project in self.projects.all for word in split_words(project.name)}

    @cached_property
    def authors(self) -> Makers:
        """Those who are not simply their project's namesake."""
        projects = {project.project_id: project for project in self.projects.all}
        pairs = (
            Implementation.objects.public().filter(author__gt="").values_list("author", "project")
        )
        return Makers(
            projects[project]._replace(name=author)
            for author, project in sorted(pairs.distinct())
            if project in projects and key_of(author) != projects[project].key
        )


def _grouped(pairs: Iterable[tuple[int, str]]) -> dict[int, tuple[str, ...]]:
    grouped = defaultdict(list)
    for row_id, text in pairs:
        grouped[row_id].append(text)
    return {row_id: tuple(texts) for row_id, texts in grouped.items()}


def _loose_groups() -> dict[int | str, list[ComparisonGroup]]:
    """Ranked groups with no link to an operation, by their leader's operation or benchmark."""
    groups = ComparisonGroup.objects.filter(operation=None, size__gt=0, leader__unlisted=False)
    groups = groups.select_related("leader")
    columns = ("leader__operation", "leader__benchmark", "leader__name")
    groups = groups.only("hardware", "size", "key", "provisional_key", *columns)
    owners: dict[int | str, list[ComparisonGroup]] = defaultdict(list)
    for group in groups.order_by("-size", "id")[:MOST_LOOSE_GROUPS]:
        assert group.leader
        owners[group.leader.operation_id or group.leader.benchmark or group.leader.name].append(
            group
        )
    return owners
