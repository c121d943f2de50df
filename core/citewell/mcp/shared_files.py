"""Which of this computer's files a calling model may have us read.

What we read goes back to that model, and a page that it read elsewhere may be steering it.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from citewell.errors import CitewellError
from citewell.report.importers import Imported

_REPORT_ENDINGS = (".md", ".markdown", ".txt", ".html", ".htm", ".docx", ".pdf", ".json")
_HOW_TO_SHARE = "The user can share a folder by starting the server as `citewell mcp --docs FOLDER`."


class SharedFiles:
    """With shared paths, only what is in them. With none, only a single report that cites its sources."""

    def __init__(self, shared: Sequence[Path]) -> None:
        self.shared = [Path(os.path.realpath(each)) for each in shared]
        for path in self.shared:
            if not os.path.exists(path):  # noqa: PTH110  (Path.exists can raise)
                raise CitewellError(f"{path} was not found. Check the path, and that you may open it.")

    def document(self, given: str) -> Path:
        path = self._real(given)
        inside = [path.relative_to(each) for each in self.shared if path.is_relative_to(each)]
        if all(map(_is_hidden, inside)):
            raise CitewellError(f"{given} is hidden, or not among the shared files. {_HOW_TO_SHARE}")
        return path

    def report(self, given: str) -> Path:
        if self.shared:
            return self.document(given)
        path = self._real(given)
        if _is_hidden(path) or path.suffix.lower() not in _REPORT_ENDINGS:
            raise CitewellError(
                f"{given} is hidden, or does not end in {', '.join(_REPORT_ENDINGS)}. "
                f"Give the report as `text`. {_HOW_TO_SHARE}"
            )
        return path

    def check_is_report(self, given: str, imported: Imported) -> None:
        """Before anything of the file is stored or shown."""
        numbers = {source.number for source in imported.sources}
        if not (self.shared or any(numbers.intersection(claim.sources) for claim in imported.draft.claims)):
            raise CitewellError(
                f"{given} cites no source, so it is not taken for a report. "
                f"Give it as `text`. {_HOW_TO_SHARE}"
            )

    def _real(self, given: str) -> Path:
        path = Path(os.path.expanduser(given))  # noqa: PTH111  (Path.expanduser can raise)
        if "\0" in given or not path.is_absolute():
            raise CitewellError(f"{given!r} is not a whole path. Give it from the root, or from ~.")
        # Windows would sign in to another computer just to resolve its path.
        if path.drive.startswith("\\\\") and not any(map(path.is_relative_to, self.shared)):
            raise CitewellError(f"{given} is on another computer. {_HOW_TO_SHARE}")
        return Path(os.path.realpath(path))


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)
