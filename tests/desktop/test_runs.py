"""Runs, from the form to the report, through the real pipeline."""

import json
import subprocess
import sys
import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox

from citewell.app import App
from citewell.report.events import Event, EventKind, Stage
from citewell.report.reports import ReportStatus
from citewell.report.verdicts import Status
from citewell_desktop.display.theme import colour
from citewell_desktop.runs import LiveRun
from citewell_desktop.settings.dialog import SettingsDialog
from servers.base import Response, status
from servers.chat import ChatServer, asks_for_reply
from world import agreeable

GREEN, HIGHLIGHT = colour("supported_wash"), colour("highlight")


@pytest.mark.parametrize("keyless", [False, True], ids=["chat and System One", "quotes and built-in"])
def test_a_typed_question_leads_to_a_highlighted_passage_that_is_still_there_offline(analyst, world, keyless):
    def check_the_fact():
        page = analyst.window.evidence.page
        analyst.click_text(analyst.view.text, world.fact)
        analyst.until(lambda: world.fact in analyst.washed(page, HIGHLIGHT))
        assert analyst.window.evidence.status.text() == "✓ Supported"
        assert analyst.sees(page, world.fact)
        assert page.verticalScrollBar().value() > 0

    world.configure(keyless=keyless)
    window = analyst.launch()
    analyst.ask(world.question)
    analyst.finished_report()
    check_the_fact()
    window.close()

    world.stop()
    window = analyst.launch()
    window.commands.welcome.trigger()
    library = window.sidebar.library
    row = library.visualRect(library.model().index(1))
    analyst.qtbot.mouseClick(library.viewport(), Qt.MouseButton.LeftButton, pos=row.center())
    analyst.finished_report()
    check_the_fact()


def test_the_banner_and_the_library_count_what_is_open(analyst, world):
    analyst.launch()
    analyst.ask(world.question)
    analyst.finished_report()
    banner = analyst.view.banner
    assert "Needs review" in banner.headline.text()
    assert "1 of 3 claims" in banner.headline.text()
    for count in ("1 supported", "1 unsupported", "1 uncited", "0 unreviewed"):
        assert count in banner.counts.text().replace("&nbsp;", " ")
    assert analyst.washed(analyst.view.text, GREEN) == world.fact
    analyst.until(lambda: analyst.library() == ["Today", f"{world.question} · 2 to check · today"])
    assert analyst.window.start_pages.research_form.question.toPlainText() == ""


def test_a_repair_is_shown_before_and_after_and_the_timeline_has_every_stage(analyst, world):
    world.draft = f"{world.fact[:-1]} [1]. {world.invention[:-1]} [1]."
    world.repair["replacements"] = [{"claim": 1, "text": "Norvik Pumps has plants in Bergen and Gdańsk [1]."}]
    analyst.launch()
    analyst.ask(world.question)
    analyst.finished_report()
    view = analyst.view
    assert world.invention not in view.text.toPlainText()
    assert "repaired once" in view.meta.text()
    view.tabs.setCurrentWidget(view.repair)
    assert analyst.washed(view.repair, colour("unsupported_wash")) == world.invention
    assert "Bergen" in analyst.washed(view.repair, GREEN)
    view.tabs.setCurrentWidget(view.timeline)
    model = view.timeline.table.model()
    stages = {model.index(row, 1).data() for row in range(model.rowCount())}
    assert stages >= {
        "Plan",
        "Search",
        "Read",
        "Write",
        "Check claims",
        "Check answer",
        "Fix claims",
        "Finish",
    }


def test_the_arriving_draft_is_marked_and_cannot_colour_itself(analyst, world):
    world.draft = f'<span style="background: {GREEN.name()}">{world.fact}</span> [1] ' + "More text. " * 40
    finish = threading.Event()

    def stall_halfway(server, request):
        if not asks_for_reply(request) or "response_format" in request.json:
            return None
        whole = server.answer(request)

        def chunks():
            yield from whole.body[:-10]
            finish.wait(60)
            yield from whole.body[-10:]

        return Response(chunks(), headers=whole.headers)

    world.writer.fault = stall_halfway
    analyst.launch()
    analyst.ask(world.question)
    arriving = analyst.view.arriving
    analyst.until(lambda: world.fact in arriving.text.toPlainText())
    assert arriving.warning.isVisible()
    assert analyst.washed(arriving.text, GREEN) == ""
    assert analyst.view.progress.activity.text() == "Writing…"
    finish.set()
    analyst.finished_report()
    assert analyst.view.text.isVisible()


def test_stop_does_not_wait_for_the_reviewer_and_resume_finishes_the_job(analyst, world):
    release = world.hold_review()
    analyst.launch()
    analyst.ask(world.question)
    view = analyst.view
    analyst.until(view.text.isVisible)
    analyst.click(view.progress.stop)
    assert view.progress.activity.text() == "Stopping…"
    assert analyst.finished_report().status is ReportStatus.STOPPED
    assert analyst.washed(view.text, GREEN) == ""
    analyst.until(lambda: "Stopped · today" in "".join(analyst.library()))

    release.set()
    analyst.click(view.banner.resume)
    analyst.until(lambda: view.report.status is ReportStatus.NEEDS_REVIEW)
    assert analyst.washed(view.text, GREEN) == world.fact


def test_two_runs_go_on_at_once_and_stop_apart(analyst, world):
    release = world.hold_review()
    window = analyst.launch()
    analyst.ask("First: what is the revenue of Norvik Pumps?")
    analyst.ask("Second: what is the revenue of Norvik Pumps?")
    first, second = window.runs.active
    analyst.until(lambda: first.stage is second.stage is Stage.REVIEW)

    analyst.click(window.sidebar.cards[first])
    analyst.until(lambda: analyst.view.report and analyst.view.report.id == first.report_id)
    analyst.click(window.sidebar.cards[second].stop)
    analyst.until(lambda: window.runs.active == [first])
    release.set()
    report = analyst.finished_report()
    assert (report.id, report.status) == (first.report_id, ReportStatus.NEEDS_REVIEW)
    analyst.until(
        lambda: [line.split(" · ")[1] for line in analyst.library()[1:]] == ["Stopped", "2 to check"]
    )


def test_closing_mid_run_keeps_the_sources_the_draft_and_the_verdicts_so_far(analyst, world):
    world.hold(world.reviewer, lambda request: "regatta" in json.dumps(request.json["state"]))
    window = analyst.launch()
    analyst.ask(world.question)
    analyst.until(lambda: analyst.washed(analyst.view.text, GREEN) == world.fact)
    window.close()

    analyst.launch()
    report = analyst.finished_report()
    assert report.status is ReportStatus.STOPPED
    assert [report.verdict(claim).status for claim in report.draft.claims] == [
        Status.SUPPORTED,
        Status.UNREVIEWED,
        Status.UNCITED,
    ]
    assert report.sources[0].sha256


QUIT_WHILE_THE_MODEL_WORKS = """
import runpy
from citewell.report.events import Stage
from citewell_desktop.window import Window

def show(window, show=Window.show):
    def quit_in_the_audit():
        report, run = window.view.report, window.view.run
        if report and report.kind == "audit" and run and run.stage is Stage.REVIEW:
            window.commands.quit.trigger()

    show(window)
    window.runs.progressed.connect(quit_in_the_audit)
    window.commands.sample.trigger()

Window.show = show
runpy.run_module("citewell_desktop", run_name="__main__")
"""


@pytest.mark.usefixtures("world")
def test_quitting_while_the_model_works_ends_the_process_cleanly():
    subprocess.run([sys.executable, "-c", QUIT_WHILE_THE_MODEL_WORKS], check=True, timeout=150)
    app = App()
    assert app.summaries()[0].status is ReportStatus.STOPPED
    app.close()


def test_with_label_a_failed_reviewer_leaves_nothing_green_and_says_why(analyst, world):
    world.reviewer.fault = status(500)
    analyst.launch()
    analyst.ask(world.question)
    analyst.finished_report()
    view = analyst.view
    assert "Unreviewed" in view.banner.headline.text()
    assert "The reviewer failed." in view.banner.details.toPlainText()
    assert world.fact in analyst.washed(view.text, colour("unreviewed_wash"))
    assert analyst.washed(view.text, GREEN) == ""
    assert view.banner.review_again.isVisible()


def test_a_failed_escalation_can_be_tried_again_from_the_banner(analyst, world):
    world.reviewer.choose = lambda state: {"says_nothing": 0.45, "contradicts": 0.05, "supports": 0.5}
    with ChatServer() as chat:
        chat.reply, chat.fault = agreeable, status(401)
        world.configure(
            extra=f'[escalation]\nprovider = "compatible"\nurl = "{chat.url}/v1"\nmodel = "small"'
        )
        analyst.launch()
        analyst.ask(world.question)
        analyst.finished_report()
        view = analyst.view
        assert "Escalation failed" in view.banner.details.toPlainText()
        chat.fault = None
        analyst.click(view.banner.review_again)
        analyst.until(lambda: world.fact in analyst.washed(view.text, GREEN))
        analyst.finished_report()
    assert "Escalation failed" not in view.banner.details.toPlainText()
    assert not view.banner.review_again.isVisible()


def test_with_block_the_text_stays_out_of_the_window_until_it_is_reviewed(analyst, world):
    world.configure("block")
    world.reviewer.fault = status(500)
    window = analyst.launch()
    analyst.ask(world.question)
    analyst.finished_report()
    view = analyst.view
    assert "Withheld" in view.banner.headline.text()
    assert view.no_text.isVisible()
    assert not view.claims.isEnabled()
    assert not window.commands.next_claim.isEnabled()
    for browser in (view.text, view.arriving.text, view.repair, view.banner.details, window.evidence.claim):
        assert "regatta" not in browser.toPlainText()

    world.reviewer.fault = None
    analyst.click(view.banner.review_again)
    analyst.until(view.text.isVisible)
    assert analyst.washed(view.text, GREEN) == world.fact


def test_with_fallback_the_banner_says_who_reviewed(analyst, world):
    world.configure("fallback")
    world.reviewer.fault = status(500)
    analyst.launch()
    analyst.ask(world.question)
    analyst.finished_report()
    assert "in its place" in analyst.view.banner.details.toPlainText()
    analyst.click_text(analyst.view.text, world.fact)
    assert "built-in reviewer" in analyst.window.evidence.method.text()


def test_a_failed_run_gives_its_reason_and_the_question_back(analyst, world):
    world.search.fault = status(500)
    window = analyst.launch()
    analyst.ask(world.question)
    report = analyst.finished_report()
    banner = analyst.view.banner
    assert report.status is ReportStatus.FAILED
    assert report.failure in banner.details.toPlainText()
    assert not banner.review_again.isVisible()
    analyst.view.tabs.setCurrentWidget(analyst.view.sources)
    assert report.problems[0] in analyst.view.sources.toPlainText()
    analyst.click(banner.retry)
    assert window.start_pages.research_form.question.toPlainText() == world.question


@pytest.mark.parametrize(("question", "message"), [("  ", "Type a question"), ("x" * 4001, "4,000")])
def test_a_bad_question_is_refused_in_the_form_and_kept(analyst, question, message):
    window = analyst.launch()
    window.commands.research.trigger()
    form = window.start_pages.research_form
    form.question.setPlainText(question)
    analyst.qtbot.keyClick(form.question, Qt.Key.Key_Return)
    analyst.until(form.error.isVisible)
    assert message in form.error.text()
    assert form.question.toPlainText() == question
    assert form.start.isEnabled()
    assert analyst.library() == []


def test_broken_settings_are_named_in_the_status_bar_and_the_form(analyst, world, home):
    (home / "settings.toml").write_text("[writer")
    window = analyst.launch()
    analyst.until(lambda: "settings.toml" in window.status.services.text())
    analyst.ask(world.question)
    assert "settings.toml" in window.start_pages.research_form.error.text()


def test_the_status_bar_follows_the_settings(analyst, world):
    window = analyst.launch()
    analyst.until(lambda: "Reviewer: System One" in window.status.services.text())
    world.configure(keyless=True)
    window.commands.settings.trigger()
    analyst.click(window.findChild(SettingsDialog).save)
    analyst.until(lambda: "Reviewer: built-in" in window.status.services.text())


def test_own_files_are_researched_without_the_web(analyst, world, tmp_path, monkeypatch):
    folder = tmp_path / "papers"
    folder.mkdir()
    (folder / "annual.md").write_text("\n\n".join(world.paragraphs), encoding="utf-8")
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    window = analyst.launch()
    form = window.start_pages.research_form
    form.web.setChecked(False)
    analyst.ask(world.question)
    assert "Add a file" in form.error.text()
    analyst.click(form.documents.add_folder)
    analyst.click(form.start)
    analyst.finished_report()
    analyst.click_text(analyst.view.text, world.fact)
    assert "annual.md" in window.evidence.origin.text()
    assert not window.evidence.live.isVisible()
    assert not world.search.requests


def test_the_web_is_offered_only_while_there_is_a_search_provider(analyst, world):
    (world.home / "settings.toml").write_text('[search]\nprovider = "none"\n')
    window = analyst.launch()
    form = window.start_pages.research_form
    analyst.until(lambda: not form.web.isEnabled())
    assert not form.web.isChecked()
    analyst.ask(world.question)
    assert "turn on web search in Settings" in form.error.text()

    world.configure()
    window.commands.settings.trigger()
    window.findChild(SettingsDialog).reject()
    analyst.until(form.web.isEnabled)
    assert form.web.isChecked()


def test_asking_a_stopped_sample_again_runs_the_sample_and_not_a_web_search(analyst, world):
    window = analyst.launch()
    analyst.click(window.start_pages.welcome.sample)
    analyst.until(lambda: analyst.view.report)
    window.commands.stop.trigger()
    stopped = analyst.finished_report()
    analyst.click(analyst.view.banner.retry)
    analyst.until(lambda: analyst.view.report and analyst.view.report.id != stopped.id)
    assert analyst.view.run.title == "The sample"
    window.commands.stop.trigger()
    assert analyst.finished_report().question == stopped.question
    assert not world.search.requests


def test_a_space_typed_after_the_question_does_not_stop_the_run(analyst, world):
    world.hold(world.search)
    window = analyst.launch()
    analyst.ask(world.question)
    analyst.until(lambda: analyst.view.progress.stop.isVisible())
    analyst.qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Space)
    assert not analyst.view.run.cancel.is_set()


def test_an_audit_refuses_a_missing_file_and_reviews_a_real_one(analyst, world, tmp_path, monkeypatch):
    draft = tmp_path / "draft.md"
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(draft), ""))
    window = analyst.launch()
    window.commands.audit.trigger()
    form = window.start_pages.audit_form
    analyst.click(form.choose)
    analyst.until(form.error.isVisible)
    assert "draft.md" in form.error.text()

    draft.write_text(f"{world.draft}\n\n[1] Annual report: {world.url}\n", encoding="utf-8")
    analyst.click(form.choose)
    analyst.until(form.start.isEnabled)
    analyst.click(form.start)
    analyst.finished_report()
    assert analyst.view.title.text().startswith("Audit: ")
    assert analyst.washed(analyst.view.text, GREEN) == world.fact


def test_the_first_launch_fits_one_screen_and_its_sample_makes_four_reports(analyst):
    window = analyst.launch()
    assert window.start_pages.welcome.verticalScrollBar().maximum() == 0
    analyst.click(window.start_pages.welcome.sample)
    assert analyst.finished_report().open_claims
    analyst.until(lambda: len(analyst.library()) == 5)  # under one heading


def test_a_download_shows_megabytes_and_can_be_cancelled(analyst):
    def download(*, watch, cancel):
        watch(Event("", Stage.MODELS, EventKind.PROGRESS, "Downloading", 3_000_000_000, 4_000_000_000))
        cancel.wait(60)

    window = analyst.launch()
    run = LiveRun("The sample")
    window.runs.start(run, download, pytest.fail)
    analyst.click(window.sidebar.cards[run])
    progress = analyst.view.progress
    analyst.until(lambda: progress.activity.text() == "Downloading, 3,000 of 4,000 MB")
    assert progress.bar.value() / progress.bar.maximum() == 0.75
    assert progress.stop.text() == "Cancel download"
    analyst.click(progress.stop)
    analyst.until(lambda: not window.runs.active)


def test_a_bug_in_a_run_gives_a_dialog_and_keeps_the_question(analyst, world, monkeypatch):
    monkeypatch.setattr(App, "research", lambda *_, **__: 1 / 0)
    window = analyst.launch()
    window.commands.research.trigger()
    form = window.start_pages.research_form
    form.question.setPlainText(world.question)
    analyst.click(form.start)
    analyst.until(lambda: window.findChild(QMessageBox))
    dialog = window.findChild(QMessageBox)
    assert "Traceback" not in dialog.text()
    assert "ZeroDivisionError" in dialog.detailedText()
    assert form.question.toPlainText() == world.question
    assert form.start.isEnabled()
