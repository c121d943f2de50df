"""What a run did, step by step."""

from collections.abc import Sequence

from citewell.report.events import Event, EventKind
from citewell_desktop.table import Cell, Table
from citewell_desktop.wording import STAGE_NAMES, day_and_time


class TimelineTab(Table):
    def __init__(self) -> None:
        super().__init__("Timeline", {"Time": "00:00:00", "Stage": "Download", "What happened": ""})
        self.setSelectionMode(Table.SelectionMode.NoSelection)

    def show_events(self, events: Sequence[Event]) -> None:
        self.show_rows([_cells(event) for event in events])


def _cells(event: Event) -> tuple[Cell, ...]:
    problem = event.kind is EventKind.PROBLEM
    return (
        Cell(f"{event.at.astimezone():%H:%M:%S}", "muted", day_and_time(event.at)),
        Cell(STAGE_NAMES[event.stage], "text" if event.kind is EventKind.STAGE else "muted"),
        Cell(f"Problem: {event.message}", "error") if problem else Cell(event.message),
    )
