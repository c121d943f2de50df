"""Each status has a colour, a mark and a word, so that it reads without colour too."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent, QTextCharFormat
from PySide6.QtWidgets import QGridLayout, QWidget

from citewell.report.drafts import Claim
from citewell.report.reports import Report
from citewell.report.verdicts import Status
from citewell_desktop.display.documents import style
from citewell_desktop.display.theme import changed, colour, interface_font
from citewell_desktop.display.widgets import label

_Underline = QTextCharFormat.UnderlineStyle
GREEN_MEANS = "Green means that the source says so, not that it is true."


@dataclass(frozen=True)
class Look:
    mark: str
    underline: _Underline
    meaning: str


LOOKS = {
    Status.SUPPORTED: Look("✓", _Underline.NoUnderline, "A passage of the cited page says so."),
    Status.UNSURE: Look("?", _Underline.DashUnderline, "Partly supported, or a close call."),
    Status.UNSUPPORTED: Look("✗", _Underline.DashDotLine, "The cited pages do not say it."),
    Status.CONTRADICTED: Look("≠", _Underline.WaveUnderline, "A passage says otherwise."),
    Status.UNCITED: Look("∅", _Underline.SingleUnderline, "No citation, or a broken one."),
    Status.UNREVIEWED: Look("–", _Underline.DotLine, "It could not be checked."),
    Status.INFERENCE: Look("→", _Underline.NoUnderline, "Reasoning, for you to judge."),
}


def named(status: Status) -> str:
    return f"{LOOKS[status].mark} {status.value.capitalize()}"


def ink(status: Status) -> str:
    """The palette's name for the colour of a status's mark and word."""
    return f"{status.value}_ink"


def claim_format(status: Status) -> QTextCharFormat:
    look = QTextCharFormat()
    look.setBackground(colour(f"{status.value}_wash"))
    look.setUnderlineStyle(LOOKS[status].underline)
    look.setUnderlineColor(colour(status.value))
    return look


def is_confirmed(report: Report, claim: Claim) -> bool:
    """Closed on the analyst's word alone."""
    return report.verdict(claim).status is not Status.SUPPORTED and not report.is_open(claim)


def confirmed_format() -> QTextCharFormat:
    """Nothing is left to do, so there is no underline. There is no hue either, as it is not a verdict."""
    look = QTextCharFormat()
    look.setBackground(colour("hover"))
    look.setUnderlineStyle(_Underline.NoUnderline)
    return look


def analyst_mark(report: Report, claim: Claim) -> str:
    """Such as "you: holds", padded and kept on one line."""
    decision = report.decision(claim)
    return f" you: {decision.kind.value} ".replace(" ", "\u00a0") if decision else ""


def analyst_style(link: str = "") -> QTextCharFormat:
    """Paper on ink, with no hue: colour belongs to the reviewer's verdicts."""
    return style("paper", font=interface_font(0.88), bold=True, wash="text", link=link)


def paint_counts(painter: QPainter, area: QRectF, counts: Mapping[Status, int], confirmed: int = 0) -> None:
    """A segment for each status, and a grey one for `confirmed`. One claim among thousands still shows."""
    by_colour = {**{status.value: counts.get(status, 0) for status in LOOKS}, "muted": confirmed}
    present = {name: count for name, count in by_colour.items() if count}
    outline = QPainterPath()
    outline.addRoundedRect(area, area.height() / 2, area.height() / 2)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    if not present:
        painter.fillPath(outline, colour("line"))
    least, gap, left = 5, 1, area.left()
    to_share = area.width() + gap - len(present) * (least + gap)
    for name, count in present.items():
        width = least + to_share * count / sum(present.values())
        painter.setClipRect(QRectF(left, area.top(), width, area.height()))
        painter.fillPath(outline, colour(name))
        left += width + gap
    painter.restore()


class CountsBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.counts: Counter[Status] = Counter()
        self.confirmed = 0
        self.setFixedHeight(8)

    def show_report(self, report: Report) -> None:
        confirmed = Counter(
            report.verdict(each).status for each in report.draft.claims if is_confirmed(report, each)
        )
        self.counts, self.confirmed = Counter(report.summary.counts) - confirmed, confirmed.total()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_counts(painter, QRectF(self.rect()), self.counts, self.confirmed)


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(12)
        grid.setColumnStretch(1, 1)
        self._chips = {status: label(named(status), wrap=False) for status in LOOKS}
        for row, (status, look) in enumerate(LOOKS.items()):
            grid.addWidget(self._chips[status], row, 0, Qt.AlignmentFlag.AlignVCenter)
            grid.addWidget(label(look.meaning), row, 1)
        self._restyle()
        changed().restyled.connect(self._restyle)

    def _restyle(self) -> None:
        for status, chip in self._chips.items():
            chip.setStyleSheet(
                f"color: {colour(ink(status)).name()}; background: {colour(f'{status.value}_wash').name()};"
                "border-radius: 4px; padding: 3px 4px;"
            )
