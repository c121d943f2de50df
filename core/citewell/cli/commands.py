"""What each command does."""

import os
import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from citewell import screening
from citewell.app import App
from citewell.app.answers import check_json, hit_json
from citewell.app.search import Hit
from citewell.cli.mcp_command import mcp
from citewell.cli.pairs_file import read_pairs
from citewell.cli.report_text import report_text, sent_text, status_words
from citewell.cli.terminal import Exit, Progress, piped_text, say, show, show_json
from citewell.concurrency import Cancel
from citewell.errors import ServiceError
from citewell.ports import Scope
from citewell.report.as_json import report_json, sent_json, summary_json
from citewell.report.reports import Report, ReportStatus, RunState
from citewell.report.sources import SourceState
from citewell.report.verdicts import Status, Verdict
from citewell.research.request import Budget


@dataclass(frozen=True)
class Call:
    app: App
    options: Namespace
    cancel: Cancel

    def exit(self, approved: bool) -> Exit:
        return Exit.NOT_APPROVED if self.options.strict and not approved else Exit.DONE


def research(call: Call) -> Exit:
    options = call.options
    report = call.app.research(
        options.question,
        docs=options.docs,
        web=not options.no_web,
        depth=options.depth,
        scope=Scope(tuple(options.site), tuple(options.block_site), options.since, options.until),
        addresses=options.url,
        saved_pages=options.saved_pages,
        follows=options.follow,
        budget=Budget(options.max_cost, options.max_minutes and options.max_minutes * 60),
        share_own_words=options.share_own_words,
        watch=Progress(),
        cancel=call.cancel,
    )
    _print_report(call, report)
    return _outcome(call, [report])


def audit(call: Call) -> Exit:
    options = call.options
    given = options.file or call.app.understand_pasted(piped_text(call.cancel), "", call.cancel)
    report = call.app.audit(
        given, docs=options.docs, fetch=not options.no_fetch, watch=Progress(), cancel=call.cancel
    )
    _print_report(call, report)
    return _outcome(call, [report])


def recheck(call: Call) -> Exit:
    report = call.app.recheck(call.options.id, watch=Progress(), cancel=call.cancel)
    if call.options.json:
        show_json(report_json(report))
    else:
        show(report_text(report, changes_first=True))
    return _outcome(call, [report])


def resume(call: Call) -> Exit:
    report = call.app.resume(call.options.id, watch=Progress(), cancel=call.cancel)
    _print_report(call, report)
    return _outcome(call, [report])


def show_report(call: Call) -> Exit:
    report = call.app.report(call.options.id)
    if not call.options.sent:
        _print_report(call, report)
    elif call.options.json:
        show_json([sent_json(each) for each in call.app.sent(report.id)])
    else:
        show(sent_text(call.app.sent(report.id)))
    return _outcome(call, [report]) if report.withheld else call.exit(report.status is ReportStatus.APPROVED)


def demo(call: Call) -> Exit:
    reports = call.app.demo(watch=Progress(), cancel=call.cancel)
    if call.options.json:
        show_json([report_json(report) for report in reports])
    else:
        show(f"\n\n{'=' * 80}\n\n".join(map(report_text, reports)))
        if not call.cancel.is_set():
            _open_window(reports[-1].id)
    return _outcome(call, reports)


def list_reports(call: Call) -> Exit:
    summaries = call.app.summaries()
    if call.options.json:
        show_json([summary_json(each) for each in summaries])
    elif summaries:
        show(
            "\n".join(
                f"{each.id}  {status_words(each.status):12}  {' '.join(each.question.split())}"
                for each in summaries
            )
        )
    else:
        say("The library is empty. Try `citewell demo`.")
    return call.exit(bool(summaries) and all(each.status is ReportStatus.APPROVED for each in summaries))


def search(call: Call) -> Exit:
    hits = call.app.search.hybrid(call.options.text, call.cancel)
    if call.options.json:
        show_json(list(map(hit_json, hits)))
    elif hits:
        show("\n\n".join(map(_hit_text, hits)))
    else:
        say("Nothing was found.")
    return call.exit(bool(hits))


def export(call: Call) -> Exit:
    report = call.app.report(call.options.id)
    call.app.sending.export(report.id, call.options.file)
    if call.options.json:
        show_json(summary_json(report.summary))
    say(f"Saved {call.options.file}")
    return call.exit(report.status is ReportStatus.APPROVED)


def import_report(call: Call) -> Exit:
    report = call.app.report(call.app.sending.import_json(call.options.file))
    if call.options.json:
        show_json(summary_json(report.summary))
    else:
        show(report.id)
    return call.exit(report.status is ReportStatus.APPROVED)


def read(call: Call) -> Exit:
    reading = call.app.read(call.options.target, call.cancel)
    text = screening.readable(reading.page).text if reading.page else ""
    held_back = screening.summary(reading.page) if reading.page else ""
    if call.options.json:
        outcome = {"state": reading.state, "reason": reading.reason, "held_back": held_back or None}
        show_json({"title": screening.safe_title(reading.title), **outcome, "text": text})
    elif text:
        show(text)
    if held_back:
        say(f"citewell: {call.options.target}: {held_back}")
    if reading.state is not SourceState.READ:
        say(f"citewell: {call.options.target}: {reading.reason}")
    return call.exit(reading.state is SourceState.READ) if text else Exit.FAILED


def check(call: Call) -> Exit:

    pairs = read_pairs(call.options.file)
    if call.app.missing_models():
        try:
            call.app.download_models(Progress().download, call.cancel)
        except ServiceError as error:
            say(f"citewell: {error}")
    verdicts = call.app.check([(pair.claim, pair.document) for pair in pairs if not pair.error], call.cancel)
    statuses, failure, unescalated = set(), "", ""
    for pair in pairs:
        verdict = Verdict(Status.UNREVIEWED, pair.error) if pair.error else next(verdicts)
        show_json({"id": pair.id} | check_json(pair.claim, verdict), indent=None)
        statuses.add(verdict.status)
        failure = verdict.reason if verdict.reviewer_failed else failure
        unescalated = verdict.escalation_failure or unescalated
    if unescalated:
        say(f"citewell: Escalation failed. {unescalated}")
    if failure:
        say(f"citewell: The reviewer failed. {failure}")
        if call.app.settings().reviewer.on_failure == "block":
            return Exit.FAILED
    return call.exit(statuses == {Status.SUPPORTED})


def models(call: Call) -> Exit:
    folder = call.options.folder
    call.app.download_models(Progress().download, call.cancel)
    if folder:
        call.app.copy_models(folder, call.cancel)
        say(f"The models are in {folder}. On the other computer, choose that folder in Settings, Advanced.")
    else:
        say("The models are on this computer.")
    if call.options.json:
        show_json({"folder": str(folder.absolute()) if folder else None})
    return Exit.DONE


COMMANDS: dict[str, Callable[[Call], Exit]] = {
    "research": research,
    "audit": audit,
    "recheck": recheck,
    "resume": resume,
    "show": show_report,
    "demo": demo,
    "list": list_reports,
    "search": search,
    "export": export,
    "import": import_report,
    "read": read,
    "check": check,
    "mcp": mcp,
    "models": models,
}


def _hit_text(hit: Hit) -> str:
    heading = " ".join(f"{hit.title} {hit.url}".split())
    return f"{hit.report or 'radar':8}  {hit.kind:6}  {heading}\n    {' '.join(hit.text.split())}"


def _print_report(call: Call, report: Report) -> None:
    if call.options.json:
        show_json(report_json(report))
    elif report.draft.claims or call.options.command == "show":
        show(report_text(report))


def _outcome(call: Call, reports: Sequence[Report]) -> Exit:
    reasons = [reason for report in reports if (reason := _why_not_done(report))]
    for reason in reasons:
        say(f"citewell: {reason}")
    return (
        Exit.FAILED if reasons else call.exit(all(each.status is ReportStatus.APPROVED for each in reports))
    )


def _why_not_done(report: Report) -> str:
    if report.state is RunState.STOPPED:
        return f"Stopped. What was finished is saved as {report.id}. To go on: citewell resume {report.id}"
    if report.withheld and not report.failure:
        return (
            f"Report {report.id} is saved, but withheld until it has been reviewed (on_failure is “block”). "
            f"{report.reviewer_failure} Then open it in the window and choose “Review again”."
        )
    return report.failure


def _open_window(report_id: str) -> None:
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return
    say("Opening the window…")
    quiet = subprocess.DEVNULL  # a window that held our pipes would keep a calling script waiting
    command = [sys.executable, "-m", "citewell_desktop", report_id]
    if getattr(sys, "frozen", False):  # a bundle has no Python to call, and the window is a program beside us
        command = [str(Path(sys.executable).with_stem("citewell-desktop")), report_id]
    subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
