"""Carries what is already on screen over to another theme or zoom, so that nobody loses their place.

The style sheet and the palette do not reach colours and sizes that were written into a text or a widget.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QFont,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextTable,
)
from PySide6.QtWidgets import QAbstractItemView, QApplication, QLabel, QTextEdit, QWidget

_Property = QTextFormat.Property
_BRUSHES = (_Property.ForegroundBrush, _Property.BackgroundBrush, _Property.TableCellBottomBorderBrush)
_HAS_OWN_FONT = Qt.WidgetAttribute.WA_SetFont
_TAG = re.compile(r"<[^<>]*>")  # outside text is escaped, so every tag is ours
_COLOUR = re.compile(r"#[0-9a-f]{6}\b")
_POINTS = re.compile(r"[\d.]+(?=pt\b)")


@dataclass(frozen=True)
class Restyling:
    colours: Mapping[str, str]  # from old to new, as "#rrggbb"
    growth: float

    @contextmanager
    def around_new_style_sheet(self) -> Iterator[None]:
        # A new style sheet puts a widget's own font back to the first that it was given.
        widgets = QApplication.allWidgets()
        fonts = [(each, QFont(each.font())) for each in widgets if each.testAttribute(_HAS_OWN_FONT)]
        texts = [each for each in widgets if isinstance(each, QTextEdit) and self.growth != 1]
        tops = [
            (each, each.cursorForPosition(QPoint())) for each in texts if each.verticalScrollBar().value()
        ]
        yield
        for widget in QApplication.allWidgets():
            self._widget(widget)
        for widget, font in fonts:
            font.setPointSizeF(font.pointSizeF() * self.growth)
            widget.setFont(font)
        for text, top in tops:
            bar = text.verticalScrollBar()
            text.document().size()  # finishes the layout, so that the bar knows its range
            bar.setValue(bar.value() + text.cursorRect(top).top())

    def _widget(self, widget: QWidget) -> None:
        if sheet := widget.styleSheet():
            widget.setStyleSheet(self._css(sheet))
        if isinstance(widget, QLabel) and widget.textFormat() is Qt.TextFormat.RichText:
            widget.setText(_TAG.sub(lambda tag: self._css(tag[0]), widget.text()))
        elif isinstance(widget, QAbstractItemView):
            widget.doItemsLayout()
        elif isinstance(widget, QTextEdit) and widget.isReadOnly():
            self._document(widget.document())
            selections = widget.extraSelections()
            for selection in selections:
                selection.format = self._format(selection.format)
            widget.setExtraSelections(selections)

    def _css(self, css: str) -> str:
        css = _COLOUR.sub(lambda old: self.colours.get(old[0], old[0]), css)
        return _POINTS.sub(lambda old: f"{float(old[0]) * self.growth:g}", css)

    def _document(self, document: QTextDocument) -> None:
        document.setDefaultStyleSheet(self._css(document.defaultStyleSheet()))
        cursor = QTextCursor(document)
        cursor.beginEditBlock()
        block = document.begin()
        while block.isValid():
            for run in block.textFormats():
                cursor.setPosition(block.position() + run.start)
                cursor.setPosition(cursor.position() + run.length, QTextCursor.MoveMode.KeepAnchor)
                cursor.setCharFormat(self._format(run.format))
            block = block.next()
        for frame in document.rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                self._table(frame)
        cursor.endEditBlock()

    def _table(self, table: QTextTable) -> None:
        for row in range(table.rows()):
            for column in range(table.columns()):
                cell = table.cellAt(row, column)
                cell.setFormat(self._format(cell.format()))

    def _format(self, old: QTextCharFormat) -> QTextCharFormat:
        look = QTextCharFormat(old)
        for key in _BRUSHES:
            if look.hasProperty(key):
                look.setProperty(key, QBrush(self._colour(look.brushProperty(key).color())))
        if look.hasProperty(_Property.TextUnderlineColor):
            look.setUnderlineColor(self._colour(look.underlineColor()))
        if look.hasProperty(_Property.OutlinePen):
            pen = look.penProperty(_Property.OutlinePen)
            pen.setColor(self._colour(pen.color()))
            look.setProperty(_Property.OutlinePen, pen)
        if look.hasProperty(_Property.FontPointSize):
            look.setFontPointSize(look.fontPointSize() * self.growth)
        return look

    def _colour(self, old: QColor) -> QColor:
        return QColor(self.colours.get(old.name(), old))
