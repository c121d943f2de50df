"""How far a report can be trusted, said above its text."""

from collections import Counter

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame

from citewell.report.decisions import DecisionKind, in_force
from citewell.report.reports import Report, ReportKind, ReportStatus, RunState, Summary
from citewell.report.verdicts import Status
from citewell_desktop.documents import Note, style
from citewell_desktop.statuses import GREEN_MEANS, LOOKS, CountsBar, ink
from citewell_desktop.theme import colour
from citewell_desktop.welcome import is_sample_question
from citewell_desktop.widgets import STRETCH, boxed, button, column, label, row, say, set_state
from citewell_desktop.wording import counted, day_and_time, dotted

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
    recheck_requested = Signal()
    fetch_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.headline = label()
        self.counts = label()
        for own_words in (self.headline, self.counts):
            own_words.setTextFormat(Qt.TextFormat.RichText)
        self.analyst = label(look="strong")
        self.details = Note("Gaps and notices", tallest=92)
        self.review_again = button("Review again", self.review_requested.emit, "primary")
        self.resume = button("Resume", self.resume_requested.emit, "primary")
        self.resume.setToolTip("Go on from where it ended. No finished call is paid for again.")
        self.retry = button("Try again", self.retry_requested.emit)
        self._settings = button("Settings", self.settings_requested.emit)
        self._buttons = boxed(row(self.resume, self.review_again, self.retry, self._settings, STRETCH))
        self._bar = CountsBar()
        self._lines: list[tuple[str, str, str]] = []
        layout = column(
            self.headline, self._bar, self.counts, self.analyst, self.details, self._buttons, spacing=7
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
        self._bar.show_counts(summary.counts)
        self._bar.setVisible(bool(summary.claim_count))
        self.counts.setText(_counts(summary))
        self.counts.setVisible(bool(summary.claim_count))
        self._show_details([] if running else _details(report))

        unfinished = report.state in (RunState.STOPPED, RunState.FAILED)
        in_trouble = report.state is RunState.FAILED or bool(
            report.reviewer_failure or report.escalation_failure
        )
        can_review = bool(summary.claim_count) and (unfinished or in_trouble or report.withheld)
        # The sample runs on settings of its own, which a resumed run would not have.
        can_resume = (
            unfinished and report.kind is ReportKind.RESEARCH and not is_sample_question(report.question)
        )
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
    return lines + [("", notice, "muted") for notice in report.notices]
