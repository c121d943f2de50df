"""The demo: research, an audit, a grid and a tie-out on the bundled sample."""

from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

from citewell.app.runs import Runs
from citewell.concurrency import Cancel
from citewell.report.grids import Grid
from citewell.report.reports import Report, RunState
from citewell.runs.audit import parse_file
from citewell.runs.request import Request
from citewell.settings import Settings

_ROWS = ("Orrin Ferries", "Skerry Line", "Tarvie Crossing")
_COLUMNS = ("Total revenue", "Revenue growth", "Operating margin", "Net income")


def run_demo(
    chosen: Settings, runs: Callable[[Settings], Runs], report: Callable[[str], Report], cancel: Cancel
) -> list[Report]:
    """Researches the sample's question, audits its draft, compares three firms and ties a memo out."""
    sample = Path(str(files("citewell_resources"))) / "sample"
    settings = Settings(models=chosen.models, privacy=chosen.privacy)
    docs, filings = (sample / "documents",), (sample / "filings",)
    question, grid = (sample / "question.txt").read_text("utf-8").strip(), Grid(_ROWS, _COLUMNS)
    steps: list[Callable[[Runs], str]] = [
        lambda runs: runs.research(Request(question, docs, web=False)),
        lambda runs: runs.audit(parse_file(sample / "draft.md", cancel), docs, fetch=True),
        lambda runs: runs.compare(
            Request(grid.title, filings, web=False), grid, inherit=False, lifts_no_web=False
        ),
        lambda runs: runs.audit(parse_file(sample / "memo.md", cancel), filings, fetch=True),
    ]
    reports = []
    for step in steps:
        reports.append(report(step(runs(settings))))
        if reports[-1].state is RunState.STOPPED:
            break
    return reports
