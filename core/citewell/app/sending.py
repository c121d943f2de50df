"""Reports on their way out of the library, and back in."""

from collections.abc import Collection, Mapping
from pathlib import Path
from types import MappingProxyType

from citewell.errors import CitewellError
from citewell.library.library import Library
from citewell.report.reports import Report

_FORMATS = {
    ".html": "Evidence pack (HTML)",
    ".docx": "Word",
    ".pdf": "PDF",
    ".md": "Markdown",
    ".json": "Whole report (JSON)",
    ".csv": "Claims (CSV)",
    ".bib": "Sources (BibTeX)",
}


class Sending:
    """Each format is imported when it is first used."""

    formats: Mapping[str, str] = MappingProxyType(_FORMATS)

    def __init__(self, library: Library) -> None:
        self._library = library

    def export(self, report_id: str, path: Path) -> None:
        """The suffix picks the format. If it fails, a file that was there is left as it was."""
        from citewell.files import replace_file

        suffix = path.suffix.lower()
        if suffix not in _FORMATS:
            raise CitewellError(
                f"The name {path.name!r} does not say which format to write. "
                f"End it with one of {', '.join(_FORMATS)}."
            )
        report = self._library.report(report_id)
        _refuse_if_withheld(report)
        replace_file(path, self._whole(report.id) if suffix == ".json" else self._content(report, suffix))

    def import_json(self, path: Path) -> str:
        """The report's id. It is all or nothing, and a report that is already here is left as it is."""
        from citewell.export import whole_json
        from citewell.library import transfer

        return transfer.take_in(self._library.connections, whole_json.rows_in(path.expanduser()), path.name)

    def for_clipboard(self, report: Report, claim_ids: Collection[str] | None = None) -> tuple[str, str]:
        """Plain text and HTML of the report, or of some claims under the whole report's counts and gaps."""
        from citewell.export import html, plain
        from citewell.export.layout import view_of

        _refuse_if_withheld(report)
        view = view_of(report, claim_ids)
        return plain.text(view), html.fragment(view)

    def _whole(self, report_id: str) -> bytes:
        from citewell.export import whole_json
        from citewell.library import transfer

        abandoned = self._library.abandoned()
        with self._library.connections.snapshot() as db:
            report, rows = transfer.packed(db, report_id, abandoned)
        return whole_json.content(report, rows)

    def _content(self, report: Report, suffix: str) -> bytes:
        from citewell.export import bibtex, claims_csv, evidence_pack, markdown, pdf, word
        from citewell.export.layout import view_of

        view = view_of(report)
        match suffix:
            case ".html":
                return evidence_pack.page(view, self._library.page).encode()
            case ".docx":
                return word.document(view)
            case ".pdf":
                return pdf.document(view)
            case ".md":
                return markdown.text(view).encode()
            case ".csv":
                return claims_csv.table(view).encode("utf-8-sig")  # or Excel garbles accents
            case _:
                return bibtex.entries(report).encode()


def _refuse_if_withheld(report: Report) -> None:
    if report.withheld:
        raise CitewellError(
            f"Report {report.id} is withheld until it has been reviewed, so it cannot be exported or copied. "
            "Review it again first."
        )
