"""Every source with what came of reading it, and everything else that went wrong on the way."""

from collections import defaultdict

from PySide6.QtCore import QUrl, Signal

from citewell.report.drafts import Claim
from citewell.report.reports import Report
from citewell.report.sources import Source, SourceState
from citewell_desktop.documents import Browser, Pen, style
from citewell_desktop.statuses import LOOKS, analyst_mark, analyst_style, ink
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
_LISTED = 50


class SourcesTab(Browser):
    source_chosen = Signal(int)
    claim_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__("Sources")
        self._shown: Report | None = None
        self._stale = False
        self.setTabStopDistance(_INDENT)
        self.setViewportMargins(0, 10, 8, 0)
        self.anchorClicked.connect(self._follow)

    def forget(self) -> None:
        """Write it all anew next time, as a new theme needs."""
        self._stale = True

    def show_report(self, report: Report) -> None:
        shown, self._shown = self._shown, report
        if shown == report and not self._stale:
            return
        self._stale = False
        resting = _claims_by_source(report)
        reprints: defaultdict[int | None, list[int]] = defaultdict(list)
        for source in report.sources:
            reprints[source.reprint_of].append(source.number)
        with self.rewriting(keep_place=shown is not None and shown.id == report.id) as pen:
            if not report.sources:
                pen.paragraph()
                pen.write("No sources.", style("muted"))
            if any(source.reprint_of for source in report.sources):
                pen.paragraph()
                pen.write(_origins(report), style("muted"))
            for source in report.sources:
                _write_source(pen, source, reprints[source.number])
                if report.draft.claims and not report.withheld:
                    _write_claims(pen, report, resting[source.number])
            if report.problems:
                pen.paragraph(22)
                pen.write("What failed or was skipped", style(font=interface_font(1.1), bold=True))
            for problem in report.problems:
                pen.paragraph(6, hang=_INDENT)
                pen.write(f"•\t{one_line(problem, 1000)}")

    def _follow(self, link: QUrl) -> None:
        if link.scheme() == "claim":
            self.claim_chosen.emit(link.path())
        else:
            self.source_chosen.emit(int(link.path()))


def _claims_by_source(report: Report) -> defaultdict[int, list[Claim]]:
    resting: defaultdict[int, list[Claim]] = defaultdict(list)
    for claim in report.draft.claims:
        for number in {*claim.sources, *(passage.source for passage in report.attached(claim))}:
            resting[number].append(claim)
    return resting


def _write_claims(pen: Pen, report: Report, claims: list[Claim]) -> None:
    pen.paragraph(4, left=_INDENT)
    pen.write(
        f"{counted(len(claims), 'claim')} resting on it:" if claims else "No claim rests on it.",
        style("muted"),
    )
    for claim in claims[:_LISTED]:
        status = report.verdict(claim).status
        pen.paragraph(2, left=_INDENT)
        pen.write(f"{LOOKS[status].mark} ", style(ink(status), bold=True))
        pen.write(one_line(claim.text, 160), style(link=f"claim:{claim.id}"))
        pen.write(" ")
        pen.write(analyst_mark(report, claim), analyst_style())
    if len(claims) > _LISTED:
        pen.paragraph(2, left=_INDENT)
        pen.write(f"And {len(claims) - _LISTED:,} more: sort the Claims tab by source.", style("muted"))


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
    for note, note_ink in notes:
        if note:
            pen.paragraph(2, left=_INDENT)
            pen.write(note, style(note_ink))
