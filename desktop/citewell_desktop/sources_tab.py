"""Every source with what came of reading it, and everything else that went wrong on the way."""

from collections import defaultdict

from PySide6.QtCore import QUrl, Signal

from citewell.report.reports import Report
from citewell.report.sources import Source, SourceState
from citewell_desktop.documents import Browser, Pen, style
from citewell_desktop.theme import interface_font
from citewell_desktop.wording import (
    SOURCE_STATES,
    address,
    counted,
    day_and_time,
    dotted,
    one_line,
    source_title,
    stand_in,
)

_INDENT = 32


class SourcesTab(Browser):
    source_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__("Sources")
        self._shown: tuple[str, tuple[Source, ...], tuple[str, ...]] = ("", (), ())
        self.setTabStopDistance(_INDENT)
        self.setViewportMargins(0, 10, 8, 0)
        self.anchorClicked.connect(self._follow)

    def show_report(self, report: Report) -> None:
        shown, self._shown = self._shown, (report.id, report.sources, report.problems)
        if shown == self._shown:
            return
        reprints: defaultdict[int | None, list[int]] = defaultdict(list)
        for source in report.sources:
            reprints[source.reprint_of].append(source.number)
        with self.rewriting(keep_place=shown[0] == report.id) as pen:
            if not report.sources:
                pen.paragraph()
                pen.write("No sources.", style("muted"))
            if any(source.reprint_of for source in report.sources):
                pen.paragraph()
                pen.write(_origins(report), style("muted"))
            for source in report.sources:
                _write_source(pen, source, reprints[source.number])
            if report.problems:
                pen.paragraph(22)
                pen.write("What failed or was skipped", style(font=interface_font(1.1), bold=True))
            for problem in report.problems:
                pen.paragraph(6, hang=_INDENT)
                pen.write(f"•\t{one_line(problem, 1000)}")

    def _follow(self, link: QUrl) -> None:
        self.source_chosen.emit(int(link.path()))


def _origins(report: Report) -> str:
    read = [source for source in report.sources if source.sha256]
    origins = {source.reprint_of or source.number for source in read}
    return f"The {len(read):,} sources read have {counted(len(origins), 'origin')}: reprints count once."


def _write_source(pen: Pen, source: Source, reprints: list[int]) -> None:
    pen.paragraph(14, hang=_INDENT)
    pen.write(f"{source.number}\t", style("muted", bold=True))
    pen.write(source_title(source), style("accent", bold=True, link=f"source:{source.number}"))
    pen.paragraph(2, left=_INDENT)
    pen.write(one_line(address(source), 200) or "No address given", style("muted"))
    pen.paragraph(2, left=_INDENT)
    pen.write(SOURCE_STATES[source.state], style("text" if source.state is SourceState.READ else "error"))
    saved = f"saved {day_and_time(source.fetched_at)}" if source.fetched_at and source.sha256 else ""
    if more := dotted(source.reason, saved, source.published and f"published {source.published}"):
        pen.write(f" · {more}", style("muted"))
    notes = (
        (stand_in(source), "unsure_ink"),
        (one_line(source.held_back, 1000), "unsure_ink"),
        (f"A reprint of source {source.reprint_of}." if source.reprint_of else "", "muted"),
        (f"Reprinted in {', '.join(map(str, reprints))}: one origin in all." if reprints else "", "muted"),
    )
    for note, ink in notes:
        if note:
            pen.paragraph(2, left=_INDENT)
            pen.write(note, style(ink))
