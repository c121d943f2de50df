"""How far a report can be trusted, said above its text."""

from collections import Counter, defaultdict

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame

from citewell.documents.model import SourceState
from citewell.report.decisions import DecisionKind, in_force
from citewell.report.drafts import Import
from citewell.report.rechecks import Outcome
from citewell.report.reports import Report, ReportKind, ReportStatus, RunState, Summary
from citewell.report.verdicts import Status
from citewell_desktop.display.documents import Note, style
from citewell_desktop.display.statuses import GREEN_MEANS, LOOKS, CountsBar, ink
from citewell_desktop.display.theme import colour
from citewell_desktop.display.widgets import STRETCH, boxed, button, column, label, row, say, set_state
from citewell_desktop.display.wording import (
    counted,
    day_and_time,
    dotted,
    is_on_the_web,
    is_sample_question,
    one_line,
)

_MARKERS_NAMED = 20
_TONES = {
    ReportStatus.APPROVED: "good",
    ReportStatus.NEEDS_REVIEW: "warning",
    ReportStatus.UNREVIEWED: "warning",
    ReportStatus.FAILED: "bad",
}


class Banner(QFrame):
    review_requested = Signal()
    resume_requested = Signal()
    retry_requested = Signal()
    settings_requested = Signal()
    fetch_requested = Signal()
    changes_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.headline = label()
        self.counts = label()
        for own_words in (self.headline, self.counts):
            own_words.setTextFormat(Qt.TextFormat.RichText)
        self.analyst = label(look="strong")
        self.offer = label()
        self.download = label(look="muted")
        self.download.hide()
        self._offering = boxed(column(self.offer, self.download, spacing=2))
        self.details = Note("Gaps and notices", tallest=58)
        self.review_again = button("Review again", self.review_requested.emit, "primary")
        self.resume = button("Resume", self.resume_requested.emit, "primary")
        self.resume.setToolTip("Go on from where it ended. No finished call is paid for again.")
        self.retry = button("Try again", self.retry_requested.emit)
        self._settings = button("Settings", self.settings_requested.emit)
        self._buttons = boxed(row(self.resume, self.review_again, self.retry, self._settings, STRETCH))
        self.fetch = button("Fetch and check", self.fetch_requested.emit, "primary")
        self.rechecked = label()
        self.changes = button("See changes", self.changes_requested.emit, "link")
        recheck_line = row(self.rechecked, self.changes)
        recheck_line.setStretchFactor(self.rechecked, 1)
        self._recheck_line = boxed(recheck_line)
        top = row(self.headline, self.fetch)
        top.setStretchFactor(self.headline, 1)
        self._bar = CountsBar()
        self._lines: list[tuple[str, str, str]] = []
        layout = column(
            top,
            self._bar,
            self.counts,
            self._recheck_line,
            self.analyst,
            self.details,
            self._offering,
            self._buttons,
            spacing=7,
        )
        layout.setContentsMargins(12, 10, 12, 10)
        self.setLayout(layout)

    def forget(self) -> None:
        """Write it all anew next time, as a new theme needs."""
        self._lines = []

    def show_report(self, report: Report) -> None:
        summary = report.summary
        running = report.state is RunState.RUNNING
        tone = _TONES.get(summary.status, "neutral")
        set_state(self, "tone", "neutral" if tone == "good" and _on_analysts_word(summary) else tone)
        say(self.analyst, _decisions(report))
        self.headline.setText("<b>{}.</b> {}".format(*_headline(report, summary)))
        self._bar.show_report(report)
        self._bar.setVisible(bool(summary.claim_count))
        self.counts.setText(_counts(summary))
        self.counts.setVisible(bool(summary.claim_count))
        self._show_details([] if running else _details(report))
        news = "" if running else _recheck_news(report)
        self.rechecked.setText(news)
        self._recheck_line.setVisible(bool(news))
        self.changes.setVisible(not report.withheld)
        self.fetch.setVisible(can_fetch(report))
        offer = "" if running else report.better_reviewer
        self.offer.setText(offer)
        self._offering.setVisible(bool(offer))

        unfinished = report.state in (RunState.STOPPED, RunState.FAILED)
        in_trouble = report.state is RunState.FAILED or bool(
            report.reviewer_failure or report.escalation_failure
        )
        never_reviewed = any(claim.id not in report.verdicts for claim in report.draft.claims)
        can_review = bool(summary.claim_count) and (
            unfinished or in_trouble or report.withheld or never_reviewed or bool(offer)
        )
        # The sample runs on settings of its own, which a resumed run would not have.
        can_resume = unfinished and (report.recheck_cut_short or not is_sample_question(report.question))
        may_need_rewording = report.state is RunState.FAILED and not summary.claim_count
        self.resume.setVisible(can_resume)
        self.review_again.setVisible(can_review and not can_resume)
        self.retry.setVisible(unfinished and (may_need_rewording or not can_resume))
        self.retry.setText("Ask again" if report.kind is ReportKind.RESEARCH else "Audit again")
        self._settings.setVisible(in_trouble)
        self._buttons.setVisible(not running and (can_review or unfinished or in_trouble))

    def _show_details(self, lines: list[tuple[str, str, str]]) -> None:
        self.details.setVisible(bool(lines))
        if lines != self._lines:
            self._lines = lines
            with self.details.rewriting() as pen:
                for lead, text, text_ink in lines:
                    pen.paragraph(3)
                    pen.write(lead, style(bold=True))
                    pen.write(text, style(text_ink))


def can_fetch(report: Report) -> bool:
    """Whether it was stored with none of its pages fetched."""
    untried = all(source.state is SourceState.NOT_FETCHED for source in report.sources)
    return report.state is RunState.FINISHED and untried and any(map(is_on_the_web, report.sources))


def can_recheck(report: Report) -> bool:
    tried = any(source.state is not SourceState.NOT_FETCHED for source in report.sources)
    return report.state is RunState.FINISHED and tried and bool(report.draft.claims)


def _recheck_news(report: Report) -> str:
    if not report.rechecks:
        return ""
    latest, lost_ids = report.rechecks[-1], {each.claim_id for each in report.lost_support}
    lapsed = {each.claim_id for each in report.decisions_in_force if each.lapsed}
    undecided = sum(claim.id in lapsed and not report.decision(claim) for claim in report.open_claims)
    kept = sum(page.outcome is Outcome.KEPT for page in latest.pages)
    lost, changed = len(lost_ids), sum(each.claim_id not in lost_ids for each in latest.changes)
    news = [
        f"{counted(lost, 'claim')} lost {'its' if lost == 1 else 'their'} support" if lost else "",
        f"the evidence for {counted(changed, 'other' if lost else 'claim')} changed" if changed else "",
        f"{undecided:,} that you said {'holds needs' if undecided == 1 else 'hold need'} another look"
        if undecided
        else "",
        f"{counted(kept, 'source')} could not be read again" if kept else "",
        "" if latest.finished_at else "it did not finish",
    ]
    return f"Rechecked {day_and_time(latest.at)}: {'; '.join(filter(None, news)) or 'no support changed'}."


def _headline(report: Report, summary: Summary) -> tuple[str, str]:
    if report.withheld and summary.claim_count:
        return "Withheld", (
            "The report is stored, but your settings hide its text until it has been reviewed."
        )
    match summary.status:
        case ReportStatus.APPROVED if held := _on_analysts_word(summary):
            return "Approved", f"{_tally(summary)}; {held:,} {'holds' if held == 1 else 'hold'} on your word."
        case ReportStatus.APPROVED:
            return "Approved", f"{_tally(summary)}. {GREEN_MEANS}"
        case ReportStatus.UNREVIEWED:
            return "Unreviewed", "No claim was checked against its source. Treat this as a draft."
        case ReportStatus.RUNNING:
            return "Still running", f"So far, {_tally(summary)}." if summary.claim_count else ""
        case ReportStatus.STOPPED | ReportStatus.FAILED:
            kept = f"The run did not finish. {_tally(summary)}."
            return (
                summary.status.value.capitalize(),
                kept if summary.claim_count else "No report was written.",
            )
        case ReportStatus.NEEDS_REVIEW:
            return "Needs review", _what_is_open(summary)


def _on_analysts_word(summary: Summary) -> int:
    """Of an approved report's claims, how many the reviewer did not support."""
    return summary.claim_count - summary.counts.get(Status.SUPPORTED, 0)


def _decisions(report: Report) -> str:
    kinds = Counter(decision.kind for claim in report.draft.claims if (decision := report.decision(claim)))
    changes = (DecisionKind.EDITED, DecisionKind.REMOVED)
    kinds.update(each.kind for each in in_force(report.decisions) if each.kind in changes)
    words = {DecisionKind.HOLDS: "hold"} if kinds[DecisionKind.HOLDS] > 1 else {}
    tally = ", ".join(
        f"{kinds[kind]:,} {words.get(kind, kind.value)}" for kind in DecisionKind if kinds[kind]
    )
    signed = ""
    if sign_off := report.signed_off:
        signed = f"Signed off by {sign_off.by}, {day_and_time(sign_off.at)}"
        if sign_off.open_claims or sign_off.gaps:
            left = f"{counted(len(sign_off.open_claims), 'claim')} and {counted(len(sign_off.gaps), 'gap')}"
            signed += f", with {left} open"
    return dotted(tally and f"You: {tally}", signed)


def _tally(summary: Summary) -> str:
    supported = summary.counts.get(Status.SUPPORTED, 0)
    singular = 1 in (supported, summary.claim_count)
    verb = "is supported by its source" if singular else "are supported by their sources"
    return f"{supported:,} of {counted(summary.claim_count, 'claim')} {verb}"


def _what_is_open(summary: Summary) -> str:
    text = _tally(summary) if summary.claim_count else "It has no claims to check"
    if summary.open_count:
        text += f"; {summary.open_count:,} {'needs' if summary.open_count == 1 else 'need'} you"
    if summary.gap_count:
        text += (
            f". {counted(summary.gap_count, 'gap')} {'is' if summary.gap_count == 1 else 'are'} still open"
        )
    return text + "."


def _counts(summary: Summary) -> str:
    """Joiners and hard spaces keep each count on one line. A second line starts flush, with two or more."""
    *counts, last = (
        f'<b style="color: {colour(ink(status)).name()}">{look.mark}</b>&#8288;'
        f"&nbsp;{summary.counts.get(status, 0):,}&nbsp;{status.value}"
        for status, look in LOOKS.items()
        if summary.counts.get(status) or status in (Status.SUPPORTED, Status.UNREVIEWED)
    )
    return "&nbsp;&nbsp;&nbsp; ".join(counts) + "&nbsp;" * 4 + last


def _details(report: Report) -> list[tuple[str, str, str]]:
    """A lead, a text and its ink for each line, the most pressing first."""
    lines = [("", report.failure, "text")] if report.failure else []
    if report.reviewer_failure:
        lines.append(("The reviewer failed. ", report.reviewer_failure, "text"))
    lines += [("Gap: ", gap, "text") for gap in report.gaps if gap not in report.failure]
    lines += _import_details(report.imported) if report.imported else []
    said = {text for _, text, _ in lines}
    return lines + [("", notice, "muted") for notice in report.notices if notice not in said]


def _import_details(imported: Import) -> list[tuple[str, str, str]]:
    by_cause: defaultdict[str, list[str]] = defaultdict(list)
    for each in imported.unresolved:
        by_cause[each.why].append(one_line(each.marker, 30))
    lines = [("", imported.advice, "text")] if imported.advice else []
    for why, markers in list(by_cause.items())[:_MARKERS_NAMED]:
        distinct = list(dict.fromkeys(markers))
        names = ", ".join(distinct[:_MARKERS_NAMED]) + (", …" if len(distinct) > _MARKERS_NAMED else "")
        lines.append((f"{counted(len(markers), 'marker')} not resolved: ", f"{names}. {why}", "text"))
    if rest := sum(map(len, list(by_cause.values())[_MARKERS_NAMED:])):
        lines.append((f"{counted(rest, 'more marker')} not resolved.", "", "text"))
    return lines
