"""The digest's file."""

import itertools
from pathlib import Path

from citewell.errors import CitewellError
from citewell.files import replace_file
from citewell.radar.digest.contents import Digest
from citewell.radar.digest.formats import as_html


def write_file(folder: Path, digest: Digest) -> Path:
    """Under a name that no file has yet."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        path = _claim_name(folder, f"digest-{digest.made_at.astimezone():%Y-%m-%d-%H%M}")
    except OSError as error:
        raise CitewellError(
            f"The digest could not be written to {folder} ({error.strerror}). Check that folder in Settings."
        ) from None
    try:
        replace_file(path, as_html(digest).encode())
    except CitewellError:
        path.unlink(missing_ok=True)
        raise
    return path


def _claim_name(folder: Path, stem: str) -> Path:
    path, numbers = folder / f"{stem}.html", itertools.count(2)
    while True:
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            path = folder / f"{stem}-{next(numbers)}.html"
        else:
            return path
