"""The analyst's own files and folders."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from citewell.concurrency import Cancel, interruptibly, raise_if_stopped
from citewell.errors import CitewellError
from citewell.report.sources import Reading, SourceState
from citewell.sources.formats import SUFFIXES, decode_own, extract, unknown_type
from citewell.sources.limits import HEAD_BYTES, MEGABYTE, check_size, is_pdf, is_zip
from citewell.sources.outcomes import Unreadable

_QUICK_BYTES = 20_000  # a thread of its own would cost such a file more than reading it
_NOT_TEXT = "It is not a text file. Save it as Markdown first."


def read_file(path: Path) -> Reading:
    return _read(path.expanduser(), Cancel())


def read_documents(paths: Sequence[Path], cancel: Cancel) -> Iterator[Reading]:
    """One reading for each of `find_documents(paths)`, in that order."""
    named = {path.expanduser() for path in paths}
    for path in interruptibly(lambda: find_documents(paths), cancel):
        raise_if_stopped(cancel)
        if path not in named and (skipped := skipped_for_its_type(path)):
            yield skipped
        elif _is_small(path):
            yield _read(path, cancel)
        else:
            yield interruptibly(partial(_read, path, cancel), cancel)


def skipped_for_its_type(path: Path) -> Reading | None:
    if path.suffix.lower() in SUFFIXES or os.path.isdir(path):  # noqa: PTH112
        return None
    return unknown_type().as_reading(address_of(path), name_of(path))


def find_documents(paths: Sequence[Path]) -> list[Path]:
    """Each file once, with those that will be skipped. A folder that cannot be listed stands for itself."""
    seen: set[str] = set()
    found: list[Path] = []
    for given in paths:
        if not os.path.exists(given.expanduser()):  # noqa: PTH110  (Path.exists can raise)
            raise CitewellError(f"{given} was not found. Check the path, and that you may open it.")
        waiting = [given.expanduser()]
        while waiting:
            path = waiting.pop()
            if (real := os.path.realpath(path)) in seen:
                continue
            seen.add(real)
            try:
                children = [child for child in path.iterdir() if not child.name.startswith((".", "~$"))]
            except OSError:
                found.append(path)
            else:
                waiting += sorted(
                    children, key=lambda child: (child.name.casefold(), child.name), reverse=True
                )
    return found


def read_text_file(path: Path, limit_bytes: int) -> str:
    """The text of a Markdown report, with "\\n" for every line end."""
    try:
        with _regular(path.expanduser()).open("rb") as file:
            content = file.read(limit_bytes + 1)
        if is_pdf(content) or is_zip(content):
            raise Unreadable(SourceState.REFUSED, _NOT_TEXT)
        if len(content) > limit_bytes:
            limit = f"{limit_bytes / MEGABYTE:.2g} MB"
            raise Unreadable(SourceState.REFUSED, f"It is past the limit of {limit}. Split it into parts.")
        try:
            return decode_own(content)
        except Unreadable as failure:
            if str(failure) != str(unknown_type()):  # that advice names types that a report cannot have
                raise
            raise Unreadable(SourceState.REFUSED, _NOT_TEXT) from None
    except OSError as error:
        raise CitewellError(f"{path} could not be read. {_not_opened(error)}") from error
    except Unreadable as error:
        raise CitewellError(f"{path} could not be read. {error}") from error


def _read(path: Path, cancel: Cancel) -> Reading:
    url = address_of(path)
    try:
        with _regular(path).open("rb") as file:
            head = file.read(HEAD_BYTES)
            check_size(head, os.fstat(file.fileno()).st_size)
            content = head + file.read()
        return extract(content, url, "", cancel).as_reading(url, name_of(path))
    except OSError as error:
        return _not_opened(error).as_reading(url, name_of(path))
    except Unreadable as failure:
        return failure.as_reading(url, name_of(path))


def _regular(path: Path) -> Path:
    if not path.is_file():  # opening a pipe would wait for ever
        path.stat()
        raise Unreadable(SourceState.REFUSED, "It is not a file, or is a folder that cannot be read.")
    return path


def _is_small(path: Path) -> bool:
    try:
        return path.suffix.lower() in (".md", ".txt") and path.stat().st_size < _QUICK_BYTES
    except OSError:
        return True


def _not_opened(error: OSError) -> Unreadable:
    return Unreadable(SourceState.DEAD, f"{error.strerror}. Check the path, and that you may open it.")


def address_of(path: Path) -> str:
    return Path(os.path.realpath(path)).as_uri()


def name_of(path: Path) -> str:
    return os.fsencode(path.name).decode(errors="replace")
