"""Tokens, searches and cost, by stage and in brief. A price that is not known never reads as nothing."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from citewell.report.events import Stage
from citewell.report.spending import Spending, money
from citewell_desktop.display.theme import colour
from citewell_desktop.display.widgets import tooltip
from citewell_desktop.display.wording import STAGE_NAMES


class SpendingTable(QLabel):
    """Takes no room until something has been spent."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("figures")
        self.setAccessibleName("Spending by stage")
        self.setTextFormat(Qt.TextFormat.RichText)  # our own words only
        self.setMinimumWidth(1)
        self.hide()

    def show_spending(self, spending: Spending) -> None:
        columns = {
            STAGE_NAMES[stage]: spending.by_stage[stage] for stage in Stage if stage in spending.by_stage
        }
        columns["In all"] = spending
        rows = [_row("", list(columns), "muted")]
        for name, figure in (("Tokens", _tokens), ("Searches", _searches), ("Cost", _cost)):
            if figure(spending):
                rows.append(_row(name, [figure(each) or "–" for each in columns.values()], "text"))
        self.setText(f'<table cellspacing="0">{"".join(rows)}</table>')
        self.setToolTip(tooltip(spending.words))
        self.setVisible(bool(spending.by_stage))


def in_brief(spending: Spending) -> str:
    if not spending.by_stage:
        return ""
    searches = f"{_searches(spending)} search{'' if spending.searches == 1 else 'es'}"
    parts = (
        _searches(spending) and searches,
        _tokens(spending) and f"{_tokens(spending)} tokens",
        "cost unknown" if spending.dollars is None else _cost(spending),
    )
    return ", ".join(filter(None, parts))


def _row(name: str, figures: list[str], ink: str) -> str:
    cell = f'<td align="right" style="padding-left: 14px; color: {colour(ink).name()}">'
    cells = "".join(f"{cell}{escape(figure)}</td>" for figure in figures)
    return f'<tr><td style="color: {colour("muted").name()}">{name}</td>{cells}</tr>'


def _tokens(spending: Spending) -> str:
    tokens = spending.input_tokens + spending.output_tokens
    return f"{'≈' * spending.estimated}{tokens:,}" if tokens else ""


def _searches(spending: Spending) -> str:
    return f"{spending.searches:,}" if spending.searches else ""


def _cost(spending: Spending) -> str:
    if spending.dollars is None:
        return "unknown"
    return "≈" * spending.estimated + money(spending.dollars) if spending.dollars else "free"
