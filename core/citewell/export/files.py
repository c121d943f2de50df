"""Writing a file so that a failure leaves what was there."""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from citewell.errors import CitewellError


def replace_file(path: Path, content: bytes) -> None:
    target = Path(os.path.realpath(path.expanduser()))  # write through a link, not over it
    temporary = target.with_name(f".citewell-{secrets.token_hex(6)}.tmp")
    try:
        if target.is_file() and not os.access(target, os.W_OK):
            raise PermissionError("it is read-only")
        with temporary.open("xb") as file:
            if target.is_file():
                shutil.copymode(target, temporary)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else error.strerror
        raise CitewellError(
            f"{path} could not be written ({cause or error}). Nothing was changed. "
            "Close the file if another program has it open, or choose another place."
        ) from error
    finally:
        with suppress(OSError):  # it is gone, or was never made
            temporary.unlink()
