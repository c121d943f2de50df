"""The stream. Cards have one height and only those on screen are drawn, so its length costs nothing."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from PySide6.QtCore import QAbstractListModel, QPointF, QRect, QSize, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QKeyEvent, QPainter, QTextLayout, QTextOption
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from citewell.radar.stories import Story, Triage
from citewell_desktop.display.theme import colour, interface_font, reading_font
from citewell_desktop.display.widgets import tooltip
from citewell_desktop.display.wording import counted, dotted
from citewell_desktop.library.library_list import Index
from citewell_desktop.radar.wording import headline, marks, method, origin, plain, why

_PADDING = 10
_GUTTER = 22  # for the dot of a new story


class _Model(QAbstractListModel):
    def __init__(self, parent: QListView) -> None:
        super().__init__(parent)
        self.stories: list[Story] = []
        self.rows: dict[int, int] = {}  # by a story's id

    def replace(self, stories: Sequence[Story]) -> None:
        self.beginResetModel()
        self.stories = list(stories)
        self.rows = {story.id: row for row, story in enumerate(stories)}
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.stories)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        story = self.stories[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            state = "New" if story.triage is Triage.NEW else ""
            return dotted(headline(story), origin(story, datetime.now(UTC)), why(story), state, marks(story))
        return tooltip(f"{headline(story)}\n{why(story)}") if role == Qt.ItemDataRole.ToolTipRole else None


def _fonts() -> tuple[QFont, QFont, QFont]:
    """For the line on top, the headline and the reason."""
    return interface_font(0.88), reading_font(11.5), interface_font()


def _two_lines(text: str, font: QFont, width: int) -> list[str]:
    layout, wrapping = QTextLayout(text, font), QTextOption()
    wrapping.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(wrapping)
    layout.beginLayout()
    line = layout.createLine()
    line.setLineWidth(width)
    layout.endLayout()
    units, cut = text.encode("utf-16-le", "replace"), 2 * line.textLength()  # Qt counts in these
    return [part.decode("utf-16-le", "replace").strip() for part in (units[:cut], units[cut:]) if part]


def _write(painter: QPainter, area: QRect, text: str, font: QFont, ink: str) -> None:
    """One line at the top of `area`, which then begins below it."""
    metrics = QFontMetrics(font)
    painter.setFont(font)
    painter.setPen(colour(ink))
    fitted = metrics.elidedText(text, Qt.TextElideMode.ElideRight, area.width())
    painter.drawText(area.left(), area.top() + metrics.ascent(), fitted)
    area.setTop(area.top() + metrics.height())


class _Delegate(QStyledItemDelegate):
    def __init__(self, model: _Model, view: QListView) -> None:
        super().__init__(view)
        self._model = model

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        small, large, usual = (QFontMetrics(font).height() for font in _fonts())
        return QSize(1, small + 2 * large + usual + 2 * _PADDING + 6)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        story, card = self._model.stories[index.row()], option.rect.adjusted(0, 0, -4, 0)
        painter.save()
        painter.setClipRect(card)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
        painter.setPen(Qt.PenStyle.NoPen)
        selected = bool(option.state & QStyle.StateFlag.State_Selected)
        if selected or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setBrush(colour("accent_wash" if selected else "hover"))
            painter.drawRoundedRect(card.adjusted(0, 0, 0, -1), 8, 8)
        else:
            painter.fillRect(card.left() + _GUTTER, card.bottom(), card.width(), 1, colour("hover"))
        area = card.adjusted(_GUTTER, _PADDING, -12, 0)
        if story.triage is Triage.NEW:
            small, large, _ = (QFontMetrics(font).height() for font in _fonts())
            painter.setBrush(colour("accent"))
            painter.drawEllipse(QPointF(card.left() + _GUTTER / 2, area.top() + small + large / 2 + 3), 3, 3)
        self._write_top(painter, area, story)
        self._write_body(painter, area, story)
        painter.restore()

    def _write_top(self, painter: QPainter, area: QRect, story: Story) -> None:
        small, left = _fonts()[0], QRect(area)
        for text, ink in (
            (marks(story), "accent"),
            (f"Touches {counted(len(story.related), 'report')}" if story.related else "", "uncited_ink"),
            ("Text held back" if any(item.held_back for item in story.items) else "", "unsure_ink"),
        ):
            if text:
                tag = QRect(left)
                tag.setLeft(left.right() - QFontMetrics(small).horizontalAdvance(text) - 1)
                _write(painter, tag, text, small, ink)
                left.setRight(tag.left() - 12)
        _write(painter, left, dotted(origin(story, datetime.now(UTC)), method(story)), small, "muted")
        area.setTop(left.top() + 2)

    def _write_body(self, painter: QPainter, area: QRect, story: Story) -> None:
        _, large, usual = _fonts()
        ink = "text" if story.triage in (Triage.NEW, Triage.SAVED) else "muted"
        large.setStrikeOut(story.triage is Triage.DISMISSED)
        lines = _two_lines(headline(story), large, area.width() - 2)
        for line in lines:
            _write(painter, area, line, large, ink)
        if len(lines) == 1 and (summary := plain(story.lead.text, 300)):
            below = area.top() + QFontMetrics(large).height()
            area.setTop(area.top() + 2)
            _write(painter, area, summary, reading_font(10), "muted")
            area.setTop(below)
        area.setTop(area.top() + 3)
        _write(painter, area, why(story), usual, ink)


class Cards(QListView):
    changed = Signal()  # another story is the current one, or it is in another state
    opened = Signal()
    end_reached = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._model = _Model(self)
        self.setObjectName("bare")
        self.setAccessibleName("Stories")
        self.setModel(self._model)
        self.setItemDelegate(_Delegate(self._model, self))
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalScrollBar().setSingleStep(24)
        self.verticalScrollBar().valueChanged.connect(self._notice_end)
        self.selectionModel().currentChanged.connect(self.changed)
        self.doubleClicked.connect(self.opened)

    @property
    def stories(self) -> Sequence[Story]:
        return self._model.stories

    @property
    def current(self) -> Story | None:
        index = self.currentIndex()
        return self.stories[index.row()] if index.isValid() else None

    @property
    def is_at_start(self) -> bool:
        return self.currentIndex().row() <= 0 and not self.verticalScrollBar().value()

    @property
    def has_room(self) -> bool:
        return len(self.stories) * self.sizeHintForRow(0) < self.viewport().height()

    def story(self, story_id: int) -> Story | None:
        row = self._model.rows.get(story_id)
        return None if row is None else self.stories[row]

    def show_stories(self, stories: Sequence[Story], current_id: int | None = None) -> None:
        self._model.replace(stories)
        self.scrollToTop()
        self.setCurrentIndex(self._model.index(self._model.rows.get(current_id or 0, 0)))
        self.changed.emit()

    def extend(self, stories: Sequence[Story]) -> None:
        place, current = self.verticalScrollBar().value(), self.current
        self.show_stories([*self.stories, *stories], current.id if current else None)
        self.verticalScrollBar().setValue(place)

    def revise(self, stories: Iterable[Story]) -> None:
        """Those that have a card are shown as they now are, in the place that they had."""
        before = self.current
        for story in stories:
            if (row := self._model.rows.get(story.id)) is not None:
                self._model.stories[row] = story
        self.viewport().update()
        if self.current != before:
            self.changed.emit()

    def go_to(self, story_id: int) -> None:
        if (row := self._model.rows.get(story_id)) is not None:
            self.setCurrentIndex(self._model.index(row))

    def step(self, step: int) -> None:
        if 0 <= (row := self.currentIndex().row() + step) < len(self.stories):
            self.setCurrentIndex(self._model.index(row))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif not event.isAutoRepeat():
            self.opened.emit()

    def keyboardSearch(self, search: str) -> None:
        """Letters are commands here, and a stray one must not move the reader."""

    def _notice_end(self, place: int) -> None:
        if place and place > self.verticalScrollBar().maximum() - self.viewport().height():
            self.end_reached.emit()
