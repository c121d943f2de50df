"""What stands in place of a report that has no text: why, and the searches that were made."""

from collections.abc import Sequence

from citewell.report.events import Event, EventKind, Stage
from citewell.report.reports import Report, RunState
from citewell_desktop.display.documents import Browser, style
from citewell_desktop.display.theme import interface_font
from citewell_desktop.display.wording import one_line

_INDENT = 20


class NoText(Browser):
    def __init__(self) -> None:
        super().__init__("Why there is no text")
        self._shown: tuple[str, list[Event]] = ("", [])
        self.setTabStopDistance(_INDENT)
        self.setViewportMargins(0, 14, 8, 0)

    def show_report(self, report: Report | None, events: Sequence[Event]) -> None:
        ended_empty = report and report.state is not RunState.RUNNING and not report.draft.claims
        searches = [event for event in events if _is_search(event)] if ended_empty else []
        reason = _why(report) if report else ""
        if (reason, searches) == self._shown:
            return
        self._shown = reason, searches
        with self.rewriting() as pen:
            pen.paragraph()
            pen.write(reason, style("muted"))
            if searches:
                pen.paragraph(16)
                pen.write("The searches that were made", style(font=interface_font(1.1), bold=True))
            for search in searches:
                pen.paragraph(6, hang=_INDENT)
                ink = "error" if search.kind is EventKind.PROBLEM else "text"
                pen.write(f"•\t{one_line(search.message, 600)}", style(ink))


def _is_search(event: Event) -> bool:
    return event.stage is Stage.SEARCH and "query" in event.data


def _why(report: Report) -> str:
    if report.withheld and (report.draft.claims or report.state is RunState.RUNNING):
        return "The text stays hidden until it has been reviewed."
    if report.state is RunState.RUNNING:
        return "The draft will appear here as it is written."
    return "There is no text. The Sources and Timeline tabs show how far the run got."
