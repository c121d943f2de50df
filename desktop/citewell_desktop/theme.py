"""Colours, fonts and the style sheet. Every colour comes from one palette file."""

import tomllib
from functools import cache
from importlib.resources import files
from string import Template

from PySide6.QtGui import QColor, QFont, QIcon, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

_RESOURCES = files("citewell_resources")
_ROLES = {
    QPalette.ColorRole.Window: "window",
    QPalette.ColorRole.WindowText: "text",
    QPalette.ColorRole.Base: "paper",
    QPalette.ColorRole.AlternateBase: "pane",
    QPalette.ColorRole.Text: "text",
    QPalette.ColorRole.PlaceholderText: "muted",
    QPalette.ColorRole.Button: "paper",
    QPalette.ColorRole.ButtonText: "text",
    QPalette.ColorRole.Highlight: "accent",
    QPalette.ColorRole.HighlightedText: "on_accent",
    QPalette.ColorRole.Accent: "accent",
    QPalette.ColorRole.Link: "accent",
}


@cache
def _palette() -> dict[str, str]:
    return tomllib.loads((_RESOURCES / "themes" / "light.toml").read_text(encoding="utf-8"))


def colour(name: str) -> QColor:
    return QColor(_palette()[name])


def interface_font(scale: float = 1.0, *, bold: bool = False) -> QFont:
    font = QApplication.font()
    font.setPointSizeF(font.pointSizeF() * scale)
    font.setBold(bold)
    return font


def reading_font(points: float = 11) -> QFont:
    """Below 11 points, a wavy underline looks dashed."""
    font = QFont(["Noto Serif", "Charter", "Georgia", "DejaVu Serif"])
    font.setStyleHint(QFont.StyleHint.Serif)
    font.setPointSizeF(points)
    return font


def icon() -> QIcon:
    picture = QPixmap()
    picture.loadFromData((_RESOURCES / "icons" / "citewell.svg").read_bytes())
    return QIcon(picture)


def apply_theme(application: QApplication) -> None:
    """Widgets choose a look by object name: "primary", "link", "muted", "error", "strong", "title"."""
    application.setStyle("Fusion")
    palette = QPalette(colour("paper"), colour("window"))
    for role, name in _ROLES.items():
        palette.setColor(role, colour(name))
    for role in (QPalette.ColorRole.WindowText, QPalette.ColorRole.Text, QPalette.ColorRole.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, colour("disabled"))
    application.setPalette(palette)
    sheet = Template((_RESOURCES / "themes" / "window.qss").read_text(encoding="utf-8"))
    application.setStyleSheet(sheet.substitute(_palette()))
    application.setWindowIcon(icon())
