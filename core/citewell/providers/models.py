"""The local models: which they are, where their files lie, and how they get there."""

import hashlib
import logging
import os
import shutil
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from citewell.concurrency import Cancel, interruptibly, raise_if_stopped
from citewell.data_folder import home_folder
from citewell.errors import CitewellError, ServiceError, Stopped
from citewell.files import replacing
from citewell.providers.metering.privacy import Recipient, admit
from citewell.settings_file import load_settings

MODEL_HUB = Recipient("Hugging Face to download the models", "https://huggingface.co")
WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"
WHOLE_GRAPH = "onnx/model_quantized.onnx"


@dataclass(frozen=True)
class ModelSpec:
    title: str
    repository: str
    revision: str
    files: Mapping[str, int]  # sizes in bytes, by name
    digests: Mapping[str, str]  # SHA-256, by name
    graph: str = ""  # among the resources: our weightless NAME.onnx and its calibration, NAME.safetensors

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
    repository="MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
    revision="b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
    files={TOKENIZER: 8_648_889, WEIGHTS: 870_182_606},
    digests={
        TOKENIZER: "7aa118770f066a74530d161c7d0b994d0629cc0ff3a0df213f184192773f960a",
        WEIGHTS: "c03cd208bf920b4fbbb182a0535859a566e8acc3477d2b536bf87b769978524b",
    },
    graph="entailment",
)
# What verdicts record. Raise the number with each new fit, so that older reports offer a new review.
BUILTIN_REVIEWER = f"{ENTAILMENT.label}, head 1"
RERANKER = ModelSpec(
    title="Passage ranker (MiniLM)",
    repository="cross-encoder/ms-marco-MiniLM-L6-v2",
    revision="233902d25c440f23af6f7d6e94d2946bac0bee0a",
    files={TOKENIZER: 711_396, WEIGHTS: 90_870_598},
    digests={
        TOKENIZER: "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
        WEIGHTS: "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    },
    graph="reranker",
)
EMBEDDER = ModelSpec(
    title="Search by meaning (MiniLM)",
    repository="Xenova/all-MiniLM-L6-v2",
    revision="751bff37182d3f1213fa05d7196b954e230abad9",
    files={TOKENIZER: 711_661, WHOLE_GRAPH: 22_972_370},
    digests={
        TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
        WHOLE_GRAPH: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    },
)
SPECS = (ENTAILMENT, RERANKER, EMBEDDER)


class Models:
    """The files in Hugging Face's cache or, if `folder` is given, in its subfolder for each model."""

    def __init__(self, folder: str = "", specs: tuple[ModelSpec, ...] = SPECS) -> None:
        self._folder = Path(folder).expanduser() if folder else None
        self._specs = specs

    def missing(self) -> list[ModelSpec]:
        """Quick: it reads only a cached file that is new or has changed. A named folder may be remote."""
        return [spec for spec in self._specs if self._lacking(spec, by_size=bool(self._folder))]

    def locate(self, spec: ModelSpec) -> Path:
        """The folder that holds all of the model's files, undamaged."""
        if self._lacking(spec):
            raise self._not_there(spec)
        return self._place(spec)

    def distrust(self, spec: ModelSpec) -> None:
        """Have the files read again, for a disk can damage one without changing its date."""
        _digest.cache_clear()
        if not self._folder:
            for name in spec.files:
                with suppress(OSError):
                    _receipt(spec, name).unlink()

    def broken(self, spec: ModelSpec, fault: str) -> ServiceError:
        """What to say of a model that misbehaves: that its files are damaged, if they are."""
        self.distrust(spec)
        if self._lacking(spec):
            return self._not_there(spec)
        return ServiceError(f"The model “{spec.title}” {fault}. Free some memory and try again.")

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

    def copy_to(self, folder: Path, cancel: Cancel) -> None:
        """Make `folder` a models folder, for a computer with no network. Whole copies in it are kept."""
        copies = Models(str(folder), self._specs)
        for spec in self._specs:
            for name in copies._lacking(spec):
                raise_if_stopped(cancel)
                _copy(self.locate(spec) / name, copies._place(spec), name)
            copies.distrust(spec)
            copies.locate(spec)

    def _fetch(self, spec: ModelSpec, name: str, advance: Callable[[int], None], cancel: Cancel) -> None:
        damaged = (self._place(spec) / name).exists()
        try:
            interruptibly(lambda: _transfer(spec, name, damaged, advance), cancel)
        except Stopped:
            raise
        except Exception as error:  # the hub's errors share no base, and may quote a signed address
            raise _not_downloaded(spec, type(error).__name__) from error
        if name in self._lacking(spec):
            raise _not_downloaded(spec, f"{name} arrived damaged")

    def _place(self, spec: ModelSpec) -> Path:
        if self._folder:
            return self._folder / spec.name
        return _cached(spec) / "snapshots" / spec.revision

    def _lacking(self, spec: ModelSpec, by_size: bool = False) -> list[str]:
        return [name for name in spec.files if not self._is_whole(spec, name, by_size)]

    def _is_whole(self, spec: ModelSpec, name: str, by_size: bool) -> bool:
        path = self._place(spec) / name
        try:
            status = path.stat()
            if by_size or status.st_size != spec.files[name]:
                return status.st_size == spec.files[name]
            version = f"{spec.digests[name]} {status.st_mtime_ns} {status.st_ctime_ns}".encode()
            with suppress(OSError):
                if not self._folder and _receipt(spec, name).read_bytes() == version:
                    return True
            if _digest(path, version) != spec.digests[name]:
                return False
        except OSError:
            return False
        if not self._folder:  # which is the user's, and never written to
            with suppress(OSError):
                _receipt(spec, name).write_bytes(version)
        return True

    def _not_there(self, spec: ModelSpec) -> ServiceError:
        if self._folder:
            return ServiceError(
                f"{self._place(spec)} lacks a whole, undamaged copy of {' and '.join(self._lacking(spec))}. "
                "Fill a folder with `citewell models FOLDER` on a computer that has a network, "
                f"copy from https://huggingface.co/{spec.repository}/tree/{spec.revision}, "
                "or clear the models folder in Settings."
            )
        damaged = any((self._place(spec) / name).exists() for name in self._lacking(spec))
        return ServiceError(
            f"The model “{spec.title}” is {'damaged' if damaged else 'not on this computer yet'}. "
            f"Connect to the internet and try again, to download it ({spec.megabytes} MB)."
        )


def _copy(original: Path, place: Path, name: str) -> None:
    """A file is replaced only in a folder that we made."""
    copy, mark = place / name, place / ".citewell"
    try:
        if copy.exists() and not mark.exists():
            raise CitewellError(
                f"{copy} exists and is not the model's file, so it has been left as it is. "
                "Choose another folder, or delete the file if it is a damaged copy."
            )
        if not place.exists():
            place.mkdir(parents=True)
            mark.touch()
        copy.parent.mkdir(parents=True, exist_ok=True)
        with original.open("rb") as source, replacing(copy) as target:
            shutil.copyfileobj(source, target)
    except OSError as error:
        raise CitewellError(
            f"{copy} could not be written ({error.strerror}). Choose a folder that you may write to, "
            f"with room for {sum(spec.megabytes for spec in SPECS)} MB."
        ) from None


@cache
def _digest(path: Path, version: bytes) -> str:
    """Read once for each `version` of the file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _receipt(spec: ModelSpec, name: str) -> Path:
    """Says which version of a cached file was found whole, so that it is not read at every start."""
    return _cached(spec) / f".citewell-{Path(name).name}.checked"


def _cached(spec: ModelSpec) -> Path:
    return _cache() / f"models--{spec.repository.replace('/', '--')}"


def _cache() -> Path:
    """Hugging Face's standard cache. Asking its library would slow the opening of the window."""
    home = os.getenv("HF_HOME") or Path(os.getenv("XDG_CACHE_HOME") or "~/.cache") / "huggingface"
    hub = os.getenv("HF_HUB_CACHE") or os.getenv("HUGGINGFACE_HUB_CACHE") or Path(home) / "hub"
    return Path(os.path.expandvars(hub)).expanduser()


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
    """Fills the cache, where the tests look, even if the settings name a folder."""
    models = Models()
    shown = 0

    def show(done: int, total: int) -> None:
        nonlocal shown
        if (tenths := done * 10 // total) > shown:
            shown = tenths
            print(f"  {done / 1e6:.0f} of {total / 1e6:.0f} MB", file=sys.stderr)

    try:
        for spec in models.missing():
            admit(MODEL_HUB, load_settings(home_folder()).privacy.private)
            print(f"Downloading {spec.title}, {spec.megabytes} MB, from huggingface.co", file=sys.stderr)
        models.download(show, threading.Event())
    except CitewellError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
