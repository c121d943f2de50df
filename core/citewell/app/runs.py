"""The run driver: each request becomes a job, which `Runs.drive` opens, meters, traces and closes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from citewell.app.previews import Previews
from citewell.app.setup import blocks, download_models, note_own_model, reviews_locally
from citewell.app.wiring import Wiring
from citewell.citations.imports.reader import Imported
from citewell.concurrency import Cancel
from citewell.documents.model import ReadResult, SourceState
from citewell.documents.own_files import find_documents, read_file
from citewell.documents.screening import scrub
from citewell.errors import CitewellError, Stopped
from citewell.fetch.fetcher import Fetcher
from citewell.library.decisions import check_decidable
from citewell.library.store import LibraryStore
from citewell.library.taken_files import AUDITED_FILE
from citewell.providers.models import BUILTIN_REVIEWER
from citewell.providers.presets import escalation_choice
from citewell.report.events import Event, Stage, Watcher
from citewell.report.grids import Grid
from citewell.report.provenance import as_supplied
from citewell.report.reports import Report, ReportKind, RunState
from citewell.report.sources import Source
from citewell.review.reviewer import Reviewer
from citewell.runs.audit import audit, check_citations, save_import
from citewell.runs.compare import compare, find_again, lay_out
from citewell.runs.jobs import (
    AuditJob,
    CompareJob,
    Job,
    NewPageJob,
    RecheckJob,
    ResearchJob,
    ReviewJob,
    RewriteJob,
    asked_by,
    audited_docs,
    load_job,
    next_attempt,
    save_job,
)
from citewell.runs.recheck import hand_over, recheck, review_new_page, save_new_page
from citewell.runs.request import (
    Budget,
    Request,
    Rewrite,
    check_instructions,
    checked_request,
    inheriting,
    noting_added,
    request_of,
)
from citewell.runs.research.pipeline import research, review_again, write_again
from citewell.runs.research.providers import Providers
from citewell.runs.research.rewriting import chosen_section
from citewell.runs.run import ASKED, OnScreen, Run
from citewell.runs.tie_out import as_memo, cites_nothing, tie_out
from citewell.text.addresses import is_on_the_web

_WORTH_AN_ARCHIVE = (SourceState.DEAD, SourceState.BLOCKED, SourceState.EMPTY, SourceState.PARTIAL)
# How many claims a reviewer gets before we look at the screen again. A chat model is paid by the call.
_FEW_CLAIMS, _CLAIMS_FOR_CHAT = 8, 48
_WHOLE = (
    "This run was traced: its question, stages, searches, sources' addresses, prompts and replies, claims, "
    "verdicts and costs, with keys and personal details scrubbed."
)
_WITHOUT_TEXT = (
    "This run was traced: its question, stages, searches, sources' addresses, verdicts and costs, "
    "with keys and personal details scrubbed. No prompt, reply or claim was sent."
)


def _today() -> date:
    return datetime.now().astimezone().date()


@contextmanager
def traced(run: Run, name: str, wiring: Wiring) -> Iterator[None]:
    try:
        collector = wiring.collector()
    except CitewellError as error:
        run.problem(f"This run is not traced. {error}")
        collector = None
    if not collector:
        yield
        return
    from citewell.providers.tracing.trace import Trace

    host, meter, watch = urlsplit(collector.url).hostname, wiring.meter, run.watch
    # Listed even for a collector on this computer, as those mostly pass traces on.
    run.sent(
        f"Sent to {host}: trace", recipient=host, what="trace", text=_WITHOUT_TEXT if run.withheld else _WHOLE
    )
    trace = Trace(name, run.report, collector, lambda text: scrub(meter.without_keys(text)))

    def watch_too(event: Event) -> None:
        trace.watch(event)
        watch(event)

    run.watch, meter.on_call = watch_too, trace.add_call
    state, failure = RunState.FAILED, "Citewell hit a bug."
    try:
        yield
        state, failure = RunState.FINISHED, ""
    except Stopped:
        state, failure = RunState.STOPPED, ""
        raise
    except CitewellError as error:
        failure = str(error)
        raise
    finally:
        run.watch, meter.on_call = watch, None
        if undelivered := trace.end(state, failure):
            run.problem(f"The trace may be incomplete. {undelivered}")


@dataclass(frozen=True)
class Runs:
    """Each method refuses bad input before it touches a report, and returns the report's id."""

    library: LibraryStore
    wiring: Wiring
    previews: Previews
    watch: Watcher
    cancel: Cancel
    on_screen: OnScreen

    def __post_init__(self) -> None:
        self.wiring.admit_collector()

    def research(self, request: Request, inherit: bool = True, lifts_no_web: bool = False) -> str:
        return self.drive(ResearchJob(None, self._bound(request, inherit, lifts_no_web), _today()))

    def compare(self, request: Request, grid: Grid, inherit: bool, lifts_no_web: bool) -> str:
        return self.drive(CompareJob(None, self._bound(request, inherit, lifts_no_web), _today(), grid))

    def extend(self, request: Request, grid: Grid, inherit: bool, lifts_no_web: bool) -> str:
        """The comparison that `request` follows gets this larger grid."""
        report = self._finished(request.follows)
        earlier = request_of(self.library, report.id)
        request = checked_request(request, self.wiring.settings.search.provider != "none")
        if inherit:
            request = inheriting(request, earlier, lifts_no_web=lifts_no_web)
        request = replace(noting_added(request, earlier), follows=earlier.follows)
        return self.drive(CompareJob(report, request, _today(), grid))

    def _bound(self, request: Request, inherit: bool, lifts_no_web: bool) -> Request:
        request = checked_request(request, self.wiring.settings.search.provider != "none")
        if request.follows:
            request = replace(request, follows=self._followed(request.follows))
            earlier = request_of(self.library, request.follows)
            if inherit:
                request = inheriting(request, earlier, lifts_no_web=lifts_no_web)
            else:
                request = noting_added(request, earlier)
        return request

    def audit(self, imported: Imported, docs: Sequence[Path], fetch: bool, find_sources: bool = False) -> str:
        if find_sources and not (docs and fetch):
            raise CitewellError("To find sources, give the files or folder to look in, and let them be read.")
        find_sources |= bool(docs and fetch) and cites_nothing(imported.draft)
        imported = as_memo(imported) if find_sources else imported
        return self.drive(AuditJob(None, docs, fetch, imported, find_sources=find_sources))

    def resume(self, report_id: str) -> str:
        report = self._at_rest(report_id)
        if report.state is RunState.FINISHED:
            raise CitewellError(f"Report {report.id} is finished, so there is nothing to resume.")
        job = load_job(self.library, report, self.cancel)
        if isinstance(job, ResearchJob | CompareJob) and self.wiring.settings.search.provider == "none":
            job = replace(job, request=replace(job.request, web=False))
        return self.drive(job, resuming=True)

    def review_again(self, report_id: str) -> str:
        return self.drive(ReviewJob(self._at_rest(report_id)))

    def rewrite(self, report_id: str, section: str, instructions: str) -> str:
        report = self._finished(report_id)
        check_decidable(report)
        check_instructions(instructions)
        if report.kind is not ReportKind.RESEARCH:
            raise CitewellError("An audited report is someone else's text. Edit its claims one by one.")
        if report.grid:
            raise CitewellError("A grid has no sections. Edit the claim of a cell instead.")
        heading, number = chosen_section(report.draft, section)
        wanted = Rewrite(heading, number, instructions.strip(), next_attempt(self.library, report.id))
        return self.drive(RewriteJob(report, wanted))

    def recheck(self, report_id: str) -> str:
        return self.drive(RecheckJob(self._finished(report_id)))

    def fetch_sources(self, report_id: str) -> str:
        report = self._finished(report_id)
        if report.kind is not ReportKind.AUDIT or all(source.sha256 for source in report.sources):
            raise CitewellError(f"Report {report.id} has no source left to fetch. Recheck it instead.")
        docs = list(map(Path, audited_docs(self.library, report.id)))
        return self.drive(AuditJob(report, docs, fetch=True, only_unread=True))

    def supply_source(self, report_id: str, number: int, path: Path) -> str:
        def read(_: Source) -> ReadResult:
            reading = read_file(path, self.cancel, partial(self._show_scan, report_id))
            if not reading.page:
                raise CitewellError(f"{path.name} could not be read, so nothing changed. {reading.reason}")
            hand_over(self.library, self.library.report(report_id).id, path)
            return as_supplied(reading)

        return self._replace_page(report_id, number, read)

    def use_archived_copy(self, report_id: str, number: int) -> str:
        def read(source: Source) -> ReadResult:
            if not is_on_the_web(source.url) or source.state not in _WORTH_AN_ARCHIVE:
                raise CitewellError("An archive is asked only for a web page that could not be read whole.")
            request = request_of(self.library, report_id)
            if request.was_added(source.url):
                raise CitewellError("No archive is told an address that you added. Supply a copy yourself.")
            reading = self.wiring.archived_copy(source.url, self.cancel, source.cited_on)
            if not request.admits(replace(reading, published="")):
                raise CitewellError(f"The archived copy of source {number} is of a site that you left out.")
            if not reading.page:
                raise CitewellError(f"No archived copy of source {number} could be read. {reading.reason}")
            return reading

        return self._replace_page(report_id, number, read)

    def _show_scan(self, report_id: str, name: str, page: int, pages: int, by_ocr: bool) -> None:
        run = Run(report_id, self.library, self.watch, self.cancel, stage=Stage.READ)
        run.show_scan(name, page, pages, by_ocr)

    def drive(self, job: Job, resuming: bool = False) -> str:
        """Whatever can refuse the job is set up first, so that a refusal leaves the library as it was."""
        writer = ""
        refusals: list[str] = []  # of work that left the report as it was
        match job:
            case ResearchJob():
                providers = self._providers(job)
                name, work, writer = (
                    "research",
                    partial(self._research, job, providers),
                    providers.writer.name,
                )
            case CompareJob():
                name, work = "compare", partial(self._compare, job, self._providers(job))
            case AuditJob():
                own_files = find_documents(job.docs)
                parts = (self.wiring.fetcher_with_abstracts(), self.wiring.reviewer()) if job.fetch else None
                name, work = "audit", partial(self._audit, job, own_files, parts)
            case ReviewJob():
                if not job.report.draft.claims:
                    raise CitewellError(
                        "This run ended before anything was written. Resume it, or ask again."
                    )
                name, work = "review", partial(self._review, job, self.wiring.reviewer())
            case RewriteJob():
                name, work = "rewrite", partial(self._rewriting(job, refusals.append))
            case RecheckJob():
                fetcher = self.wiring.fetcher(request_of(self.library, job.report.id).scope_for)
                name, work = "recheck", partial(self._recheck, fetcher, self.wiring.reviewer())
            case NewPageJob():
                name, work = "new page", partial(self._new_page, job, self.wiring.reviewer())
        run = self._reopen(job.report, job, writer) if job.report else self._start(job, writer)
        settings = self.wiring.settings
        chats = settings.reviewer.provider == "chat" or escalation_choice(settings)
        run.on_screen, run.claims_at_once = self.on_screen, _CLAIMS_FOR_CHAT if chats else _FEW_CLAIMS
        with run.to_its_end(), traced(run, f"resume {name}" if resuming else name, self.wiring):
            self.wiring.meter.attach(run)
            work(run)
        if any(refusals):
            raise CitewellError(refusals[0])
        return run.id

    def _providers(self, job: ResearchJob | CompareJob) -> Providers:
        find_documents(job.request.docs)  # refuses a mistyped path
        return self.wiring.providers(job.request, job.today)

    def _compare(self, job: CompareJob, providers: Providers, run: Run) -> None:
        if job.report and job.report.question != job.grid.title:
            self.library.set_question(run.id, job.grid.title)
        lay_out(run, job.grid)
        self._prepare_reviewer(run)
        compare(run, job.request, providers)

    def _research(self, job: ResearchJob, providers: Providers, run: Run) -> None:
        settings = self.wiring.settings
        self.wiring.meter.allowance.charge(self.previews.hand_over(job.request.question, run))
        if reviews_locally(settings) or settings.writer.provider == "quotes":
            download_models(run, self.wiring)
        note_own_model(run, run.report().writer, settings)
        research(run, job.request, providers, job.today)

    def _audit(
        self, job: AuditJob, own_files: Sequence[Path], parts: tuple[Fetcher, Reviewer] | None, run: Run
    ) -> None:
        if job.unsaved:
            save_import(run, job.unsaved, job.find_sources)
        if not parts:
            check_citations(run)
            return
        self._prepare_reviewer(run)
        if not job.find_sources or run.report().sources:
            audit(run, own_files, *parts, all_claims=not job.only_unread)
        if job.find_sources:
            memo = run.load_checkpoint(AUDITED_FILE) or ""
            tie_out(run, job.docs, self.wiring.own_index(), memo, parts[1])

    def _review(self, job: ReviewJob, reviewer: Reviewer, run: Run) -> None:
        self._prepare_reviewer(run)
        note_own_model(run, job.report.writer, self.wiring.settings)
        find_again(run)
        review_again(run, self.wiring.ranker(), reviewer, BUILTIN_REVIEWER)

    def _rewriting(self, job: RewriteJob, tell: Callable[[str], None]) -> Callable[[Run], None]:
        if self.wiring.settings.writer.provider == "quotes":
            raise CitewellError("Writing a section again needs a chat model. Choose a writer in Settings.")
        first = request_of(self.library, job.report.id)
        # What the report has cost counts towards its budget in money. Its time was for the first run.
        budget = Budget(first.budget.dollars)
        request = replace(
            first, question=job.report.question, web=False, follows=job.report.id, budget=budget
        )
        providers = self.wiring.providers(request, datetime.now().astimezone().date())

        def work(run: Run) -> None:
            self._prepare_reviewer(run)
            note_own_model(run, providers.writer.name, self.wiring.settings)
            tell(write_again(run, request, job.wanted, providers))

        return work

    def _recheck(self, fetcher: Fetcher, reviewer: Reviewer, run: Run) -> None:
        self._prepare_reviewer(run)
        recheck(run, fetcher, reviewer)

    def _new_page(self, job: NewPageJob, reviewer: Reviewer, run: Run) -> None:
        """The page is saved first, because the reviewer may have models to download."""
        due, ends_recheck = save_new_page(run, job.source, job.reading)
        self._prepare_reviewer(run)
        review_new_page(run, due, ends_recheck, reviewer)

    def _replace_page(self, report_id: str, number: int, read: Callable[[Source], ReadResult]) -> str:
        """The report is reopened only once there is a page to put in it."""
        report = self._finished(report_id)
        if not (source := report.source(number)):
            raise CitewellError(f"Report {report.id} has no source {number}. Choose one from its list.")
        self.wiring.reviewer()  # refuses a reviewer that cannot be used, before anything is read
        self.wiring.meter.attach(Run(report.id, self.library, self.watch, self.cancel, stage=Stage.READ))
        try:
            reading = read(source)
        except Stopped:
            return report.id
        return self.drive(NewPageJob(report, source, reading))

    def _at_rest(self, report_id: str) -> Report:
        report = self.library.report(report_id)
        if report.state is RunState.RUNNING:
            raise CitewellError(f"Report {report.id} is still running. Wait for it, or stop it first.")
        return report

    def _finished(self, report_id: str) -> Report:
        report = self._at_rest(report_id)
        if report.state is not RunState.FINISHED:
            raise CitewellError(f"Report {report.id} is not finished. Resume it first.")
        return report

    def _prepare_reviewer(self, run: Run) -> None:
        if reviews_locally(self.wiring.settings):
            download_models(run, self.wiring)

    def _followed(self, typed_id: str) -> str:
        report = self.library.report(typed_id)
        if not any(source.sha256 for source in report.sources):
            raise CitewellError(f"Report {report.id} has no saved source to follow up. Ask a new question.")
        return report.id

    def _start(self, job: Job, writer: str) -> Run:
        settings = self.wiring.settings
        withheld = blocks(settings)
        if isinstance(job, ResearchJob | CompareJob):
            asked = asked_by(job, settings.privacy.private)
            report_id = self.library.start(
                job.request.question, ReportKind.RESEARCH, writer, withheld, {ASKED: asked}
            )
        else:
            assert isinstance(job, AuditJob)
            assert job.unsaved
            asked = {"docs": [str(each.expanduser().absolute()) for each in job.docs], "fetch": job.fetch}
            asked |= {"find_sources": True} if job.find_sources else {}
            title, known = job.unsaved.title, {ASKED: asked, AUDITED_FILE: job.unsaved.file}
            report_id = self.library.start(
                title, ReportKind.AUDIT, writer, withheld, known, job.unsaved.record
            )
        return Run(report_id, self.library, self.watch, self.cancel, withheld)

    def _reopen(self, report: Report, job: Job, writer: str) -> Run:
        save_job(self.library, report, job, self.wiring.settings.privacy.private)
        written = bool(report.draft.claims)
        withheld = blocks(self.wiring.settings) and (
            report.withheld or not written or isinstance(job, CompareJob)
        )
        self.library.reopen(report.id)
        self.wiring.circuits.allow_probes()
        self.library.set_withheld(report.id, withheld)
        if writer and not written:
            self.library.set_writer(report.id, writer)  # a failed writer may have been replaced
        return Run(report.id, self.library, self.watch, self.cancel, withheld)
