"""Writing a file so that a failure leaves what was there."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from citewell.errors import CitewellError


@contextmanager
def replacing(target: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A new file, which takes the place of `target` once it is whole and on the disk. Raises OSError."""
    temporary = target.with_name(f".citewell-{secrets.token_hex(6)}.tmp")
    try:
        with open(temporary, "xb", opener=partial(os.open, mode=mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        with suppress(OSError):  # it is gone, or was never made
            temporary.unlink()


def replace_file(path: Path, content: bytes) -> None:
    """A file that is there keeps its permissions, and a read-only one is refused."""
    target = Path(os.path.realpath(path.expanduser()))  # write through a link, not over it
    try:
        if target.is_file() and not os.access(target, os.W_OK):
            raise PermissionError("it is read-only")
        with replacing(target) as file:
            if target.is_file():
                shutil.copymode(target, file.name)
            file.write(content)
    except OSError as error:
        cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else error.strerror
        raise CitewellError(
            f"{path} could not be written ({cause or error}). Nothing was changed. "
            "Close the file if another program has it open, or choose another place."
        ) from error
