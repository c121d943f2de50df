"""A chat model at any provider: retries, Stop, its window, and the form of request that it takes."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from citewell.concurrency import Cancel
from citewell.errors import PassingServiceError, PromptTooLongError, ServiceError
from citewell.ports import Prompt, Reply, estimate_tokens
from citewell.services.chat.answers import answer, was_cut, without_reasoning
from citewell.services.chat.endpoint import Endpoint
from citewell.services.chat.exchange import Completion, Dialect, Rejection, Shape
from citewell.services.chat.rejections import read_complaint, reworded
from citewell.services.retry import with_retries

if TYPE_CHECKING:
    import httpx2

R = TypeVar("R")

REPLY_SECONDS = 600.0  # a model on a laptop can need minutes just to read the prompt
LOOKUP_SECONDS = 30.0


class Chat:
    """Safe to share between threads."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._dialect = Dialect(endpoint.preset.cap_field)
        self._told_window: int | None = None
        self._learned_windows: list[int] = []

    @property
    def name(self) -> str:
        return f"{self._endpoint.preset.title} ({self._endpoint.model})"

    def window(self, cancel: Cancel) -> int:
        if self._told_window is None:
            told = None
            if self._endpoint.preset.ask_window:
                with suppress(ServiceError):  # many servers cannot tell; a real outage shows in `complete`
                    told = self._call(lambda shape, _: shape.window(), cancel, LOOKUP_SECONDS)
            self._told_window = told if told and told > 0 else self._endpoint.preset.window
        return min([self._told_window, *self._learned_windows])

    def list_models(self, cancel: Cancel) -> list[str]:
        return sorted(set(self._call(lambda shape, _: shape.models(), cancel, LOOKUP_SECONDS)), key=str.lower)

    def complete(
        self,
        prompt: Prompt,
        cancel: Cancel,
        on_text: Callable[[str], None] | None = None,
        on_waste: Callable[[Reply, bool], None] = lambda reply, may_retry: None,
    ) -> Reply:
        """`on_waste` gets each failed try's reply, and whether another may follow: it can raise to say no."""
        return self._call(partial(self._negotiate, prompt, on_text, on_waste), cancel, REPLY_SECONDS)

    def _call(self, work: Callable[[Shape, threading.Event], R], cancel: Cancel, seconds: float) -> R:
        """Run `work` under the retry policy. Whatever ends the wait also ends the request."""
        service = self._endpoint.preset.title
        abandoned = threading.Event()
        hang_ups: list[Callable[[], None]] = []

        def attempt() -> R:
            from citewell.services.chat.connection import Connection

            connection = Connection(self._endpoint, abandoned)
            hang_ups.append(connection.hang_up)
            try:
                with connection.client() as http:
                    return work(_open_shape(self._endpoint, http), abandoned)
            except Rejection as rejection:
                raise read_complaint(rejection, self._endpoint).as_error(service) from None

        try:
            return with_retries(attempt, cancel, service=service, seconds=seconds)
        finally:
            abandoned.set()
            for hang_up in hang_ups:
                hang_up()

    def _negotiate(
        self,
        prompt: Prompt,
        on_text: Callable[[str], None] | None,
        on_waste: Callable[[Reply, bool], None],
        shape: Shape,
        abandoned: threading.Event,
    ) -> Reply:
        """Ask, and ask again in another dialect for as long as the server's complaint suggests a new one."""
        show = _Preview(on_text, abandoned) if on_text else None
        dialect = self._dialect
        tried = {dialect}
        while True:
            sent = _as_sent(prompt, dialect)
            try:
                with _noting_a_break(show, on_waste):
                    completion = shape.complete(sent, dialect, show)
                break
            except Rejection as rejection:
                complaint = read_complaint(rejection, self._endpoint)
                if complaint.is_overflow:
                    raise self._too_long(prompt, complaint.named_window) from None
                other = reworded(dialect, sent, complaint)
                if other is None or other in tried:
                    raise
                dialect = other
                tried.add(dialect)
        if len(tried) > 1:
            self._dialect = dialect
        model = completion.model or self._endpoint.model
        reply = Reply(
            completion.text, model, completion.input_tokens, completion.output_tokens, completion.cost
        )
        try:
            text = self._judged(prompt, sent, completion)
        except ServiceError as error:
            on_waste(reply, isinstance(error, PassingServiceError))
            raise
        if show:
            show(text)
        return replace(reply, text=text)

    def _judged(self, prompt: Prompt, sent: Prompt, completion: Completion) -> str:
        if completion.ending == "overflow":
            raise self._too_long(prompt, None)
        if was_cut(sent, completion):
            raise self._too_long(prompt, completion.input_tokens)
        return answer(completion, prompt.schema is not None, self.name)

    def _too_long(self, prompt: Prompt, limit: int | None) -> PromptTooLongError:
        """Shrink the window below this prompt, so that fitting and retrying always gets somewhere."""
        size = estimate_tokens(prompt.system + prompt.user) + prompt.max_tokens
        if not limit or limit >= size:
            limit = min(size, self._told_window or size) // 2
        self._learned_windows.append(limit)
        return PromptTooLongError(
            f"The prompt is too long for {self.name}. "
            "Choose a model with a larger window in Settings, or raise the limit at the server."
        )


class _Preview:
    """Passes on the answer so far: never reasoning, a repeat, or anything after the caller has left."""

    def __init__(self, on_text: Callable[[str], None], abandoned: threading.Event) -> None:
        self._on_text = on_text
        self._abandoned = abandoned
        self._shown = ""
        self.written = ""

    def __call__(self, written: str) -> None:
        self.written = written
        text = without_reasoning(written).rstrip()
        if text != self._shown and not self._abandoned.is_set():
            self._shown = text
            self._on_text(text)


@contextmanager
def _noting_a_break(show: _Preview | None, on_waste: Callable[[Reply, bool], None]) -> Iterator[None]:
    try:
        yield
    except Exception:
        if show and show.written:
            on_waste(Reply(show.written, ""), True)
        raise


def _as_sent(prompt: Prompt, dialect: Dialect) -> Prompt:
    system = prompt.system
    if prompt.schema is not None:
        # In every mode: some servers drop the schema without a word, and others never show it to the model.
        schema = json.dumps(prompt.schema, separators=(",", ":"))
        system += f"\n\nReply with JSON alone, following this schema: {schema}"
    cap = min(prompt.max_tokens, dialect.largest_cap or prompt.max_tokens)
    return replace(prompt, system=system, max_tokens=cap)


def _open_shape(endpoint: Endpoint, http: "httpx2.Client") -> Shape:
    """Each SDK takes seconds to import, so only the one in use is, and on a thread that Stop can leave."""
    match endpoint.preset.shape:
        case "openai":
            from citewell.services.chat.openai_shape import OpenAIShape

            return OpenAIShape(endpoint, http)
        case "anthropic":
            from citewell.services.chat.anthropic_shape import AnthropicShape

            return AnthropicShape(endpoint, http)
        case "ollama":
            from citewell.services.chat.ollama_shape import OllamaShape

            return OllamaShape(endpoint, http)
