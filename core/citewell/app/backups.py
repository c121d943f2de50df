"""Backing the library up, and restoring it. Neither needs the library to have been opened."""

from dataclasses import dataclass
from pathlib import Path

from citewell.concurrency import Cancel
from citewell.library.backups.making import back_up
from citewell.library.backups.restoring import restore


@dataclass(frozen=True)
class Backup:
    file: Path
    left_out: tuple[str, ...]  # the small files that cannot be read

    @property
    def warning(self) -> str:
        names = " and ".join(self.left_out)
        return names and f"It lacks {names}, which cannot be read. Put that right, and back up again."


class Backups:
    def __init__(self, home: Path) -> None:
        self._home = home.absolute()

    def make(self, path: Path, cancel: Cancel | None = None) -> Backup:
        """Runs may go on meanwhile. It replaces an earlier backup at `path`, but no other file."""
        file = path.expanduser().absolute()
        return Backup(file, tuple(back_up(self._home, file, cancel or Cancel())))

    def restore(self, path: Path, cancel: Cancel | None = None) -> Path | None:
        """Refuses while the library is open, here too. Returns the folder that keeps what was replaced."""
        return restore(self._home, path.expanduser().absolute(), cancel or Cancel())
