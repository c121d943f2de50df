"""What a drag or the clipboard brings: files, or text with its links."""

import re
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QMimeData


@dataclass(frozen=True)
class Incoming:
    files: tuple[Path, ...] = ()
    text: str = ""
    html: str = ""

    @classmethod
    def of(cls, data: QMimeData | None) -> "Incoming":
        """A copy, because Qt frees the data once the drop or the clipboard has moved on."""
        if data is None:
            return cls()
        if files := tuple(Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()):
            return cls(files)
        return cls((), data.text(), data.html())

    @property
    def is_empty(self) -> bool:
        return not (self.files or self.text.strip() or self.html.strip())

    @property
    def is_address(self) -> bool:
        return re.fullmatch(r"(?i)https?://\S+", self.text.strip()) is not None
