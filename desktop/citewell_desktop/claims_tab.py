"""Every claim of a report with its verdict, the worst first."""

from PySide6.QtCore import Signal

from citewell.report.drafts import Claim, ClaimKind
from citewell.report.reports import Report
from citewell.report.verdicts import WORST_FIRST, Verdict
from citewell_desktop.statuses import ink, named
from citewell_desktop.table import Cell, Table


class ClaimsTab(Table):
    claim_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__(
            "Claims", {"Status": "≠ Contradicted", "Claim": "", "Sources": "Sources", "Score": "Score"}
        )
        self._ids: list[str] = []
        self._current = ""
        self.selectionModel().selectionChanged.connect(self._choose)

    def show_report(self, report: Report) -> None:
        claims = sorted(
            report.draft.claims, key=lambda claim: WORST_FIRST.index(report.verdict(claim).status)
        )
        self._ids = [claim.id for claim in claims]
        self.show_rows([_cells(claim, report.verdict(claim)) for claim in claims])
        self.mark(self._current)

    def mark(self, claim_id: str) -> None:
        self._current = claim_id
        if claim_id not in self._ids:
            self.clearSelection()
        elif [index.row() for index in self.selectionModel().selectedRows()] != [self._ids.index(claim_id)]:
            self.selectRow(self._ids.index(claim_id))

    def _choose(self) -> None:
        for index in self.selectionModel().selectedRows():
            if self._ids[index.row()] != self._current:
                self.claim_chosen.emit(self._ids[index.row()])


def _cells(claim: Claim, verdict: Verdict) -> tuple[Cell, ...]:
    label = "" if claim.kind is ClaimKind.FACT else f"({claim.kind.value.capitalize()}) "
    return (
        Cell(named(verdict.status), ink(verdict.status), verdict.reason),
        Cell(label + claim.text, tip=verdict.reason),
        Cell(", ".join(map(str, claim.sources)), "muted"),
        Cell("" if verdict.score is None else f"{verdict.score:.2f}", "muted"),
    )
