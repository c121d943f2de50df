"""What Citewell needs from outside services. `services` implements these, and `app` hands them in.

Every call raises ServiceError rather than return a doubtful answer, and Stopped as soon as `cancel` is set.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Any, Protocol

from citewell.concurrency import Cancel

if TYPE_CHECKING:
    from numpy import float32
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Prompt:
    system: str
    user: str
    max_tokens: int
    schema: Mapping[str, Any] | None = None  # a JSON schema that the reply should follow
    low_effort: bool = False  # a reasoning model need not think long


@dataclass(frozen=True)
class Reply:
    text: str  # whole and never blank, without reasoning; bare JSON if a schema was given
    model: str
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None  # dollars, if the service reported it


def estimate_tokens(text: str) -> int:
    """On the high side, without a tokenizer: three bytes a token holds for English and Chinese alike."""
    return len(text.encode()) // 3 + 1


class ChatModel(Protocol):
    @property
    def name(self) -> str:
        """For people, such as "Groq (openai/gpt-oss-120b)"."""

    def window(self, cancel: Cancel) -> int:
        """Tokens that prompt and reply may take together. It shrinks after a PromptTooLongError."""

    def complete(self, prompt: Prompt, cancel: Cancel, on_text: Callable[[str], None] | None = None) -> Reply:
        """`on_text` gets the whole text so far, each time it grows or starts over."""


@dataclass(frozen=True)
class Hit:
    """A search result. It has no snippet on purpose: a snippet is never evidence."""

    url: str
    title: str


@dataclass(frozen=True)
class Scope:
    """Where and when the web may be searched."""

    allow_sites: tuple[str, ...] = ()  # if any, only these and their subdomains
    block_sites: tuple[str, ...] = ()
    since: date | None = None
    until: date | None = None


class WebSearch(Protocol):
    @property
    def name(self) -> str: ...

    def search(self, query: str, limit: int, cancel: Cancel) -> list[Hit]:
        """An empty list means that the service looked and found nothing."""

    def full_texts(self, urls: Sequence[str], cancel: Cancel) -> dict[str, str]:
        """The service's own copy of each whole page that it has, by address."""


@dataclass(frozen=True)
class Answer:
    probabilities: Mapping[str, float]  # by option; a yes-or-no question has "yes" and "no"
    model: str
    input_tokens: int | None = field(default=None, compare=False)
    output_tokens: int | None = field(default=None, compare=False)
    cost: float | None = field(default=None, compare=False)  # dollars, if the service reported it


class SystemOne(Protocol):
    def choose(
        self, state: Mapping[str, Any], question: str, options: Mapping[str, str], cancel: Cancel
    ) -> Answer:
        """`options` maps each option to its description."""

    def yes_or_no(self, state: Mapping[str, Any], question: str, cancel: Cancel) -> Answer: ...


@dataclass(frozen=True)
class Relation:
    """The publisher's three probabilities, which sum to 1, and those of our own head on the same reading."""

    entailment: float
    neutral: float
    contradiction: float
    holds: float  # the passage asserts it, as it is put
    asserted: float  # the same, for a sentence that the passage has word for word
    lifted: float  # its words are there, but as a myth, condition, target or the like
    overstated: float  # it drops a hedge or a qualifier


class Entailment(Protocol):
    @property
    def name(self) -> str:
        """The model, with its revision."""

    def require(self) -> None:
        """Raises ServiceError if the model is not on this computer. It loads nothing."""

    def relate_all(self, pairs: Sequence[tuple[str, str]], cancel: Cancel) -> list[Relation | None]:
        """For each premise and hypothesis, their relation, or None if they are too long. Nothing is cut."""


class Relevance(Protocol):
    def score(self, question: str, texts: Sequence[str], cancel: Cancel) -> list[float]:
        """For each text, from 0 to 1, how well it answers the question."""


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """The model, with its revision."""

    def is_there(self) -> bool:
        """Whether the model is on this computer. It loads nothing."""

    def embed(self, texts: Sequence[str], cancel: Cancel) -> "NDArray[float32]":
        """A unit vector for each text, as rows. No text's vector depends on the others."""
