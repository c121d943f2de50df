"""Starting, resuming and re-reviewing runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path

from citewell.app.preparing import blocks, download_models, note_own_model, reviews_locally
from citewell.app.previews import Previews
from citewell.concurrency import Cancel
from citewell.errors import CitewellError
from citewell.library.library import Library
from citewell.report.events import Watcher
from citewell.report.reports import Report, ReportKind, RunState
from citewell.research.audit import audit, read_report, save_import
from citewell.research.pipeline import research, review_again
from citewell.research.request import Request
from citewell.research.run import Run
from citewell.sources.own_documents import find_documents
from citewell.wiring import Wiring

_ASKED = "asked"  # the checkpoint that says what a run was asked to do
_ONLY_REVIEW = "only_review"  # the run had finished, so all that can be left of it is a second review


@dataclass(frozen=True)
class Runs:
    """Each method refuses bad input before it touches a report, and returns the report's id."""

    library: Library
    wiring: Wiring
    previews: Previews
    watch: Watcher
    cancel: Cancel

    def research(self, request: Request) -> str:
        request = replace(request, follows=self._followed(request.follows))
        today = datetime.now().astimezone().date()

        def start(writer: str) -> Run:
            run = self._start(request.question, ReportKind.RESEARCH, writer)
            run.remember(_ASKED, {"request": request.as_json(), "today": today.isoformat()})
            return run

        return self._research(request, today, start)

    def audit(self, path: Path, docs: Sequence[Path], fetch: bool) -> str:
        imported = read_report(path)

        def start() -> Run:
            run = self._start(imported.title or path.name, ReportKind.AUDIT, "")
            files = [str(each.expanduser().absolute()) for each in (path, *docs)]
            run.remember(_ASKED, {"path": files[0], "docs": files[1:], "fetch": fetch})
            return run

        return self._audit(docs, fetch, start, lambda run: save_import(run, imported))

    def resume(self, report_id: str) -> str:
        report = self.library.report(report_id)
        if report.state is RunState.FINISHED:
            raise CitewellError(f"Report {report.id} is finished, so there is nothing to resume.")
        if report.state is RunState.RUNNING:
            raise CitewellError(f"Report {report.id} is still running. Wait for it, or stop it first.")
        if self.library.recall(report.id, _ONLY_REVIEW):
            return self.review_again(report.id)
        asked = self.library.recall(report.id, _ASKED)
        if asked is None:
            raise CitewellError(f"Report {report.id} ended before its request was saved. Start it again.")
        if report.kind is ReportKind.AUDIT:
            imported = None if report.draft.claims else read_report(Path(asked["path"]))
            return self._audit(
                [Path(each) for each in asked["docs"]],
                asked["fetch"],
                lambda: self._reopen(report),
                lambda run: save_import(run, imported) if imported else None,
            )
        request = Request.from_json(asked["request"])
        request = replace(request, web=request.web and self.wiring.settings.search.provider != "none")
        today = date.fromisoformat(asked["today"])
        return self._research(request, today, lambda writer: self._reopen(report, writer))

    def review_again(self, report_id: str) -> str:
        report, settings = self.library.report(report_id), self.wiring.settings
        if not report.draft.claims:
            raise CitewellError("This run ended before anything was written. Resume it, or ask again.")
        ranker, reviewer = self.wiring.ranker(), self.wiring.reviewer()
        if report.state is RunState.FINISHED:
            self.library.remember(report.id, _ONLY_REVIEW, True)
        run = self._reopen(report)
        with run.to_its_end():
            self.wiring.meter.attach(run)
            if reviews_locally(settings):
                download_models(run, self.wiring)
            note_own_model(run, report.writer, settings)
            review_again(run, ranker, reviewer)
        return run.id

    def _research(self, request: Request, today: date, open_run: Callable[[str], Run]) -> str:
        find_documents(request.docs)  # a mistyped path is refused before there is a report
        settings, team = self.wiring.settings, self.wiring.team(request, today)
        run = open_run(team.writer.name)
        with run.to_its_end():
            self.wiring.meter.attach(run)
            self.wiring.meter.allowance.charge(self.previews.hand_over(request.question, run))
            if reviews_locally(settings) or settings.writer.provider == "quotes":
                download_models(run, self.wiring)
            note_own_model(run, run.report().writer, settings)
            research(run, request, team, today)
        return run.id

    def _audit(
        self, docs: Sequence[Path], fetch: bool, open_run: Callable[[], Run], save: Callable[[Run], None]
    ) -> str:
        own_files = find_documents(docs)
        fetcher, reviewer = self.wiring.fetcher() if fetch else None, self.wiring.reviewer()
        run = open_run()
        with run.to_its_end():
            self.wiring.meter.attach(run)
            save(run)
            if fetch and reviews_locally(self.wiring.settings):
                download_models(run, self.wiring)
            audit(run, own_files, fetcher, reviewer)
        return run.id

    def _followed(self, typed_id: str) -> str:
        if not typed_id:
            return ""
        report = self.library.report(typed_id)
        if not any(source.sha256 for source in report.sources):
            raise CitewellError(f"Report {report.id} has no saved source to follow up. Ask a new question.")
        return report.id

    def _start(self, question: str, kind: ReportKind, writer: str) -> Run:
        withheld = blocks(self.wiring.settings)
        report_id = self.library.start(question, kind, writer, withheld)
        return Run(report_id, self.library, self.watch, self.cancel, withheld)

    def _reopen(self, report: Report, writer: str = "") -> Run:
        written = bool(report.draft.claims)
        withheld = blocks(self.wiring.settings) and (report.withheld or not written)
        self.library.reopen(report.id)
        self.wiring.circuits.allow_probes()
        self.library.set_withheld(report.id, withheld)
        if writer and not written:
            self.library.set_writer(report.id, writer)  # a failed writer may have been replaced
        return Run(report.id, self.library, self.watch, self.cancel, withheld)
