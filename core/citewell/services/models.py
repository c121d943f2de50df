"""The local models: which they are, where their files lie, and how they get there."""

import logging
import os
import sys
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from citewell.concurrency import Cancel, interruptibly, raise_if_stopped
from citewell.errors import ServiceError, Stopped

WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"


@dataclass(frozen=True)
class ModelSpec:
    title: str
    repository: str
    revision: str
    files: Mapping[str, int]  # sizes in bytes, by name
    graph: str  # our weightless NAME.onnx and its calibration, NAME.safetensors, among the resources

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]

    @property
    def label(self) -> str:
        return f"{self.repository}@{self.revision[:12]}"

    @property
    def megabytes(self) -> int:
        return round(sum(self.files.values()) / 1e6)


ENTAILMENT = ModelSpec(
    title="Claim checker (DeBERTa-v3)",
    repository="MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    revision="6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    files={TOKENIZER: 8_656_646, WEIGHTS: 368_877_646},
    graph="entailment",
)
RERANKER = ModelSpec(
    title="Passage ranker (MiniLM)",
    repository="cross-encoder/ms-marco-MiniLM-L6-v2",
    revision="233902d25c440f23af6f7d6e94d2946bac0bee0a",
    files={TOKENIZER: 711_396, WEIGHTS: 90_870_598},
    graph="reranker",
)
SPECS = (ENTAILMENT, RERANKER)


class Models:
    """The files in Hugging Face's cache or, if `folder` is given, in its subfolder for each model."""

    def __init__(self, folder: str = "", specs: tuple[ModelSpec, ...] = SPECS) -> None:
        self._folder = Path(folder).expanduser() if folder else None
        self._specs = specs

    def missing(self) -> list[ModelSpec]:
        return [spec for spec in self._specs if self._lacking(spec)]

    def locate(self, spec: ModelSpec) -> Path:
        """The folder that holds all of the model's files."""
        if self._lacking(spec):
            raise self._not_there(spec)
        return self._place(spec)

    def download(self, on_progress: Callable[[int, int], None], cancel: Cancel) -> None:
        """Fetch what is missing. `on_progress` gets the bytes done and their total."""
        wanted = [(spec, name) for spec in self._specs for name in self._lacking(spec)]
        if wanted and self._folder:
            raise self._not_there(wanted[0][0])
        total = sum(spec.files[name] for spec, name in wanted)
        done = 0

        def advance(in_this_file: int) -> None:
            raise_if_stopped(cancel)  # on the transfer's own thread, which this ends
            on_progress(min(done + in_this_file, total), total)

        for spec, name in wanted:
            advance(0)
            self._fetch(spec, name, advance, cancel)
            done += spec.files[name]
        if wanted:
            on_progress(total, total)

    def _fetch(self, spec: ModelSpec, name: str, advance: Callable[[int], None], cancel: Cancel) -> None:
        damaged = (self._place(spec) / name).exists()
        try:
            interruptibly(lambda: _transfer(spec, name, damaged, advance), cancel)
        except Stopped:
            raise
        except Exception as error:  # the hub's errors share no base, and may quote a signed address
            raise _not_downloaded(spec, type(error).__name__) from error
        if name in self._lacking(spec):
            raise _not_downloaded(spec, f"{name} has the wrong size")

    def _place(self, spec: ModelSpec) -> Path:
        if self._folder:
            return self._folder / spec.name
        return _cache() / f"models--{spec.repository.replace('/', '--')}" / "snapshots" / spec.revision

    def _lacking(self, spec: ModelSpec) -> list[str]:
        return [name for name, size in spec.files.items() if _size(self._place(spec) / name) != size]

    def _not_there(self, spec: ModelSpec) -> ServiceError:
        if self._folder:
            return ServiceError(
                f"{self._place(spec)} lacks a whole copy of {' and '.join(self._lacking(spec))}. Copy from "
                f"https://huggingface.co/{spec.repository}/tree/{spec.revision}, "
                "or clear the models folder in Settings."
            )
        return ServiceError(
            f"The model “{spec.title}” is not on this computer yet. "
            f"Connect to the internet and try again, to download it ({spec.megabytes} MB)."
        )


def _size(path: Path) -> int | None:
    try:
        return path.stat().st_size
    except OSError:
        return None


def _cache() -> Path:
    """Hugging Face's standard cache. Asking its library would slow the opening of the window."""
    home = os.getenv("HF_HOME") or Path(os.getenv("XDG_CACHE_HOME") or "~/.cache") / "huggingface"
    cache = os.getenv("HF_HUB_CACHE") or os.getenv("HUGGINGFACE_HUB_CACHE") or Path(home) / "hub"
    return Path(os.path.expandvars(cache)).expanduser()


def _transfer(spec: ModelSpec, name: str, again: bool, advance: Callable[[int], None]) -> None:
    from huggingface_hub import constants, hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    # Xet transfers run in native threads that a progress callback cannot stop; plain HTTP ends with it.
    constants.HF_HUB_DISABLE_XET = True
    constants.DOWNLOAD_CHUNK_SIZE = 1 << 20
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    received = 0

    class Progress(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            nonlocal received
            received += int(n or 0)
            advance(received)

    hf_hub_download(
        spec.repository,
        name,
        revision=spec.revision,
        cache_dir=_cache(),
        force_download=again,
        token=False,
        tqdm_class=Progress,
    )


def _not_downloaded(spec: ModelSpec, fault: str) -> ServiceError:
    return ServiceError(
        f"The model “{spec.title}” could not be downloaded from Hugging Face ({fault}). Check the network "
        "and the free disk space and try again, or name a folder that holds the models in Settings."
    )


def main() -> int:
    models = Models()
    for spec in models.missing():
        print(f"Downloading {spec.title}, {spec.megabytes} MB, from huggingface.co", file=sys.stderr)
    shown = 0

    def show(done: int, total: int) -> None:
        nonlocal shown
        if (tenths := done * 10 // total) > shown:
            shown = tenths
            print(f"  {done / 1e6:.0f} of {total / 1e6:.0f} MB", file=sys.stderr)

    try:
        models.download(show, threading.Event())
    except ServiceError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
