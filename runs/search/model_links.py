"""Links to the pages of the models that a question names, with its GPU and number of tokens."""

from collections import Counter
from typing import NamedTuple

from django.urls import reverse

from runs.models import Hardware
from runs.policy.model_names import model_name
from runs.policy.tokens import tokens_in
from runs.search.axes import meaning_of
from runs.search.index import Index
from runs.search.model_kernels import MOST_TOKENS
from runs.search.question import Question

MOST_MODELS = 6


class ModelLink(NamedTuple):
    slug: str
    hardware: Hardware | None
    tokens: int | None

    @property
    def name(self) -> str:
        return model_name(self.slug)

    def get_absolute_url(self) -> str:
        chosen = {"hardware": self.hardware.slug if self.hardware else None, "tokens": self.tokens}
        query = {name: value for name, value in chosen.items() if value}
        return reverse("model", args=[self.slug], query=query)


def find_models(index: Index, question: Question) -> list[ModelLink]:
    tokens = tokens_in({meaning_of(size.key): size.value for size in question.sizes})
    tokens = tokens or _lone_number(index, question)
    if tokens and tokens > MOST_TOKENS:
        tokens = None
    return [
        ModelLink(tag, _best_covered(index, question, tag), tokens)
        for tag in sorted(question.model.values)[:MOST_MODELS]
    ]


def _lone_number(index: Index, question: Question) -> int | None:
    """The 8192 of `deepseek v3 8192`, unless it is one of that model's own fixed sizes."""
    if not question.model.values or question.terms or question.unknown or len(question.sizes) != 1:
        return None
    [size] = question.sizes
    own = (e for e in index.lexicon.entries if not question.model.values.isdisjoint(e.models))
    if size.name or any(size.value in entry.constants.values() for entry in own):
        return None
    return size.value


def _best_covered(index: Index, question: Question, tag: str) -> Hardware | None:
    """The page shows one GPU, while `H100` or `blackwell` may mean several."""
    asked = question.gpu.values or question.gpu.near
    if not asked:
        return None
    entries = (entry for entry in index.lexicon.entries if tag in entry.models)
    operations = Counter(gpu for entry in entries for gpu in index.tallies[entry].hardware)
    return index.hardware[max(sorted(asked), key=lambda gpu: operations[gpu])]
