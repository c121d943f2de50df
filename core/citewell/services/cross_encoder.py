"""A local model that reads two texts together. It loads on first use, and threads may share it."""

import math
import re
import threading
from typing import TYPE_CHECKING, Any

from citewell.concurrency import Cancel, interruptibly, raise_if_stopped
from citewell.errors import PromptTooLongError, ServiceError
from citewell.services.models import TOKENIZER, Models, ModelSpec

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer

MAX_TOKENS = 512
# A page that spells out a control token must not be able to end its own part of the pair.
_CONTROL_TOKEN = re.compile(r"\[(CLS|SEP|PAD|UNK|MASK)\]")


class CrossEncoder:
    def __init__(self, models: Models, spec: ModelSpec) -> None:
        self._models = models
        self._spec = spec
        self._loaded: tuple[CompiledTokenizer, Any] | None = None
        self._turn = threading.Lock()  # one pass already uses every core

    def logits(self, first: str, second: str, cancel: Cancel) -> list[float]:
        """Raises PromptTooLongError rather than cut either text."""
        return interruptibly(lambda: self._run(first, second, cancel), cancel)

    def _run(self, first: str, second: str, cancel: Cancel) -> list[float]:
        import numpy as np

        with self._turn:
            raise_if_stopped(cancel)
            tokenizer, session = self._loaded = self._loaded or self._load()
            pair = [_CONTROL_TOKEN.sub(r"(\1)", text) for text in (first, second)]
            encoding = tokenizer.encode(pair, padding=None, truncation=None)
            if len(encoding.ids) > MAX_TOKENS:
                raise PromptTooLongError(f"The text is too long for the model “{self._spec.title}”.")
            inputs = {"input_ids": encoding.ids, "token_type_ids": encoding.type_ids}
            feed = {slot.name: np.array([inputs[slot.name]], np.int64) for slot in session.get_inputs()}
            try:
                logits: list[float] = session.run(None, feed)[0][0].tolist()
            except Exception as error:  # ONNX Runtime's errors share no base
                raise self._broken("failed") from error
        if not all(map(math.isfinite, logits)):
            raise self._broken("gave no usable answer")
        return logits

    def _load(self) -> tuple["CompiledTokenizer", Any]:
        folder = self._models.locate(self._spec)
        try:
            from tokenizers import Tokenizer

            from citewell.services.graphs import open_session

            return Tokenizer.from_file(folder / TOKENIZER).compile(), open_session(self._spec, folder)
        except Exception as error:
            raise self._broken("could not be loaded") from error

    def _broken(self, fault: str) -> ServiceError:
        return ServiceError(
            f"The model “{self._spec.title}” {fault}. Free some memory and try again. If that does not help, "
            f"its files in {self._models.locate(self._spec)} are damaged and need replacing."
        )
