"""What the one automatic repair proposed, before and after."""

from citewell.report.reports import Repair, Report, ReportKind
from citewell.report.verdicts import Status
from citewell_desktop.display.documents import Browser, Pen, style
from citewell_desktop.display.statuses import claim_format, ink, named
from citewell_desktop.display.theme import interface_font, reading_font

_INDENT = 76


class RepairTab(Browser):
    def __init__(self) -> None:
        super().__init__("Repair")
        self._shown: tuple[str, tuple[Repair, ...]] = ("", ())
        self.setTabStopDistance(_INDENT)
        self.setViewportMargins(0, 10, 8, 0)

    def show_report(self, report: Report) -> None:
        shown, self._shown = self._shown, (report.id, report.repairs)
        if shown == self._shown:
            return
        with self.rewriting() as pen:
            pen.paragraph()
            pen.write(_introduction(report), style("muted"))
            for repair in report.repairs:
                pen.paragraph(20)
                pen.write(repair.outcome, style(bold=True))
                _write_version(
                    pen, "Before" if repair.status_before else "Question", repair.before, repair.status_before
                )
                if repair.after:
                    _write_version(
                        pen, "After" if repair.taken else "Proposed", repair.after, repair.status_after
                    )
                pen.paragraph(6, hang=_INDENT)
                pen.write(f"Why\t{repair.reason}", style("muted"))


def _introduction(report: Report) -> str:
    if report.kind is ReportKind.AUDIT:
        return "An audit never changes the text that it checks."
    if not report.repairs:
        return "Nothing in this report was repaired."
    return "The writer gets one try at what failed review. Whatever it proposes is reviewed again."


def _write_version(pen: Pen, name: str, text: str, status: Status | None) -> None:
    pen.paragraph(6, hang=_INDENT, leading=3)
    pen.write(f"{name}\t", style("muted"))
    look = style(font=reading_font())
    if status:
        look.merge(claim_format(status))
    pen.write(" ".join(text.split()), look)
    if status:
        pen.write("  " + named(status).replace(" ", "\u00a0"), style(ink(status), font=interface_font()))
