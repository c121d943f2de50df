"""Citewell as its front ends see it.

What only a run needs is imported when a run starts, so that browsing the library stays light.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from citewell.concurrency import Cancel
from citewell.errors import CitewellError, ServiceError
from citewell.library.library import Library
from citewell.report.events import Event, Stage, Watcher
from citewell.report.reports import Report, ReportKind, RunState, Summary
from citewell.report.sources import Page, Reading
from citewell.report.verdicts import Verdict
from citewell.research.request import Request
from citewell.research.run import Run
from citewell.review.circuit import Circuits
from citewell.services.chat_choices import escalation_choice, reviewer_choice
from citewell.services.keys import Keys
from citewell.services.models import Models, ModelSpec
from citewell.services.presets import Preset, presets
from citewell.settings import FILE_NAME, Settings, home_folder, load_settings, save_settings

if TYPE_CHECKING:
    from citewell.doctor import Health
    from citewell.wiring import Wiring

Section = Literal["writer", "search", "reviewer", "escalation"]


class App:
    """Runs block until they end. Bad input raises CitewellError before a report exists;
    after that, a failure or a stop is recorded in the report that is returned."""

    def __init__(self, home: Path | None = None) -> None:
        self.home = home or home_folder()
        self.keys = Keys()
        self._library = Library(self.home)
        self._circuits = Circuits()

    def close(self) -> None:
        self._library.close()

    def settings(self) -> Settings:
        return load_settings(self.home)

    def save_settings(self, settings: Settings) -> None:
        save_settings(self.home, settings)
        self._circuits.allow_probes()  # a key may have been put right

    def report(self, report_id: str) -> Report:
        report = self._library.report(report_id)
        return report.without_text() if report.withheld else report

    def summaries(self) -> list[Summary]:
        return self._library.summaries()

    def page(self, sha256: str) -> Page:
        return self._library.page(sha256)

    def events(self, report_id: str) -> list[Event]:
        return self._library.events(report_id)

    def research(
        self,
        question: str,
        *,
        docs: Sequence[Path] = (),
        web: bool = True,
        depth: str = "standard",
        watch: Watcher,
        cancel: Cancel,
    ) -> Report:
        settings = self.settings()
        request = Request(question.strip(), tuple(docs), web and settings.search.provider != "none", depth)
        return self._research(request, settings, watch, cancel)

    def audit(
        self, path: Path, *, docs: Sequence[Path] = (), fetch: bool = True, watch: Watcher, cancel: Cancel
    ) -> Report:
        return self._audit(path, docs, fetch, self.settings(), watch, cancel)

    def review_again(self, report_id: str, *, watch: Watcher, cancel: Cancel) -> Report:
        from citewell.research.pipeline import review_again

        report, settings = self._library.report(report_id), self.settings()
        if not report.draft.claims:
            raise CitewellError("This run ended before anything was written. Ask the question again.")
        wiring = self._wiring(settings)
        ranker, reviewer = wiring.ranker(), wiring.reviewer()
        self._library.reopen(report.id)
        self._circuits.allow_probes()
        self._library.set_withheld(report.id, report.withheld and _blocks(settings))
        run = Run(report.id, self._library, watch, cancel, report.withheld)
        with run.to_its_end():
            if _reviews_locally(settings):
                _download_models(run, settings)
            _note_own_model(run, report.writer, settings)
            review_again(run, ranker, reviewer)
        return self.report(run.id)

    def demo(self, *, watch: Watcher, cancel: Cancel) -> list[Report]:
        """The real pipeline on the sample, with the parts that need no account whatever the settings say."""
        sample = Path(str(files("citewell_resources"))) / "sample"
        settings, docs = Settings(models=self.settings().models), (sample / "documents",)
        request = Request((sample / "question.txt").read_text("utf-8").strip(), docs, web=False)
        researched = self._research(request, settings, watch, cancel)
        if researched.state is RunState.STOPPED:
            return [researched]
        return [researched, self._audit(sample / "draft.md", docs, True, settings, watch, cancel)]

    def read(self, file_or_url: str, cancel: Cancel) -> Reading:
        from citewell.sources.fetch import Fetcher
        from citewell.sources.own_documents import read_file

        if file_or_url.lower().startswith(("http://", "https://")):
            return Fetcher(self.settings().fetch.allow_hosts).read(file_or_url, cancel)
        return read_file(Path(file_or_url).expanduser())

    def check(self, pairs: Sequence[tuple[str, str]], cancel: Cancel) -> Iterator[Verdict]:
        """A verdict for each claim against its document, in order. No report is stored."""
        from citewell.research.pairs import check_pairs

        return check_pairs(pairs, self._wiring(self.settings()).reviewer(), cancel)

    def missing_models(self) -> list[ModelSpec]:
        settings = self.settings()
        return Models(settings.models.folder).missing() if _reviews_locally(settings) else []

    def download_models(self, on_progress: Callable[[int, int], None], cancel: Cancel) -> None:
        Models(self.settings().models.folder).download(on_progress, cancel)

    def chat_presets(self) -> Mapping[str, Preset]:
        return presets()

    def list_models(self, section: Section, settings: Settings, key: str, cancel: Cancel) -> list[str]:
        return self._wiring(settings, key).models_on_offer(section, cancel)

    def test_connection(self, section: Section, settings: Settings, key: str, cancel: Cancel) -> str:
        from citewell import probes

        by_section = {
            "writer": probes.writer,
            "search": probes.search,
            "reviewer": probes.reviewer,
            "escalation": probes.escalation,
        }
        return by_section[section](self._wiring(settings, key), cancel)

    def doctor(self, cancel: Cancel) -> "Health":
        from citewell.doctor import Health, check_reviewers, checked

        def settings() -> str:
            self.settings()
            path = self.home / FILE_NAME
            return str(path) if path.exists() else f"The defaults, as there is no {path}"

        basics = (
            checked("settings", settings),
            checked("library", lambda: f"{self.home} (reports: {len(self.summaries()):,})"),
            checked("keyring", self._key_store),
        )
        if not basics[0].ok:
            return Health(basics, None)
        reviewers = check_reviewers(self._wiring(self.settings()), cancel)
        return Health((*basics, *reviewers.checks), reviewers.live_reviewer)

    def services_in_use(self) -> dict[str, str]:
        settings = self.settings()
        writer = settings.writer.provider
        search = "your files only"
        if settings.search.provider == "tavily":
            search = "Tavily" if self.keys.get("tavily") else "Tavily, no key"
        return {
            "Reviewer": self._live_reviewer(settings),
            "Writer": "quotes from the sources" if writer == "quotes" else presets()[writer].title,
            "Search": search,
            "Keys": self._key_store(),
        }

    def _key_store(self) -> str:
        return "system keyring" if self.keys.persistent() else "no keyring, so in memory only"

    def _live_reviewer(self, settings: Settings) -> str:
        chosen, escalation = settings.reviewer, escalation_choice(settings)
        name, server = "built-in, on this computer", ""
        if chosen.provider == "systemone":
            name, server = "System One", chosen.server
        elif chosen.provider == "chat":
            chat = reviewer_choice(settings)
            name, server = (chat.name, chat.server) if chat else ("no chat model chosen", "")
        if self._circuits.of(server).is_open:
            name = f"{'built-in' if chosen.on_failure == 'fallback' else 'none'}, as {name} is not answering"
        if escalation and escalation.server != server:
            down = " (not answering)" if self._circuits.of(escalation.server).is_open else ""
            name += f"; if unsure, {escalation.model or escalation.name}{down}"
        return name

    def _research(self, request: Request, settings: Settings, watch: Watcher, cancel: Cancel) -> Report:
        from citewell.research.pipeline import research
        from citewell.sources.own_documents import find_documents

        find_documents(request.docs)  # a mistyped path is refused before there is a report
        today = datetime.now().astimezone().date()
        team = self._wiring(settings).team(request.web, today)
        run = self._start(request.question, ReportKind.RESEARCH, team.writer.name, settings, watch, cancel)
        with run.to_its_end():
            if _reviews_locally(settings) or settings.writer.provider == "quotes":
                _download_models(run, settings)
            _note_own_model(run, team.writer.name, settings)
            research(run, request, team, today)
        return self.report(run.id)

    def _audit(
        self,
        path: Path,
        docs: Sequence[Path],
        fetch: bool,
        settings: Settings,
        watch: Watcher,
        cancel: Cancel,
    ) -> Report:
        from citewell.research.audit import audit, read_report, save_import
        from citewell.sources.own_documents import find_documents

        imported, own_files = read_report(path), find_documents(docs)
        wiring = self._wiring(settings)
        fetcher, reviewer = wiring.fetcher() if fetch else None, wiring.reviewer()
        run = self._start(imported.title or path.name, ReportKind.AUDIT, "", settings, watch, cancel)
        with run.to_its_end():
            save_import(run, imported)
            if fetch and _reviews_locally(settings):
                _download_models(run, settings)
            audit(run, own_files, fetcher, reviewer)
        return self.report(run.id)

    def _start(
        self, question: str, kind: ReportKind, writer: str, settings: Settings, watch: Watcher, cancel: Cancel
    ) -> Run:
        report_id = self._library.start(question, kind, writer, _blocks(settings))
        return Run(report_id, self._library, watch, cancel, _blocks(settings))

    def _wiring(self, settings: Settings, typed_key: str = "") -> "Wiring":
        from citewell.wiring import Wiring

        circuits = Circuits() if typed_key else self._circuits  # a key on trial says nothing of the saved one
        return Wiring(settings, self.keys, circuits, self._library, typed_key)


def _blocks(settings: Settings) -> bool:
    return settings.reviewer.on_failure == "block"


def _reviews_locally(settings: Settings) -> bool:
    return settings.reviewer.provider == "builtin" or settings.reviewer.on_failure == "fallback"


def _note_own_model(run: Run, writer: str, settings: Settings) -> None:
    reviewer = reviewer_choice(settings) if settings.reviewer.provider == "chat" else None
    for claims, choice in (("Claims", reviewer), ("Unsure claims", escalation_choice(settings))):
        if choice and writer.casefold().endswith(f"({choice.model.casefold()})"):
            notice = (
                f"{claims} go to the writer's own model, {choice.model}: their review is not independent."
            )
            run.store.add_notice(run.id, notice)
            return


def _download_models(run: Run, settings: Settings) -> None:
    models = Models(settings.models.folder)
    if not models.missing():
        return
    run.begin(Stage.MODELS, "Downloading models")
    try:
        models.download(lambda done, total: run.progress("Downloading models", done, total), run.cancel)
    except ServiceError as error:
        run.problem(str(error))  # the run goes on, and its claims stay unreviewed
