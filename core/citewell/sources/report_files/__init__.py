"""A report's file, or the clipboard, as Markdown with its citations intact."""

from dataclasses import dataclass
from pathlib import Path

from citewell.concurrency import Cancel
from citewell.errors import CitewellError


@dataclass(frozen=True)
class ReportText:
    text: str
    name: str  # the file's name; empty for the clipboard


def read_report_file(path: Path, cancel: Cancel) -> ReportText:
    try:
        return ReportText(path.read_text(encoding="utf-8-sig"), path.name)
    except (OSError, UnicodeError) as error:
        raise CitewellError(f"{path.name} could not be read. Save it as UTF-8 text.") from error


def read_pasted(text: str, html: str = "") -> ReportText:
    return ReportText(text, "")
