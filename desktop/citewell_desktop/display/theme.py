"""Colours, fonts and the style sheet. Every colour comes from the palette file of the theme in use."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QColor, QFont, QIcon, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

from citewell_desktop.display.restyling import Restyling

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
    QPalette.ColorRole.ToolTipBase: "paper",
    QPalette.ColorRole.ToolTipText: "text",
}


@dataclass(frozen=True)
class Theme:
    name: str = "light"
    zoom: float = 1.0


class Changes(QObject):
    restyled = Signal()  # for views that keep colours, fonts or sizes for later

    def __init__(self) -> None:
        super().__init__()
        self.theme = Theme()


@cache
def changed() -> Changes:
    return Changes()


def current() -> Theme:
    return changed().theme


@cache
def palette(theme_name: str) -> dict[str, str]:
    return tomllib.loads((_RESOURCES / "themes" / f"{theme_name}.toml").read_text(encoding="utf-8"))


def colour(name: str) -> QColor:
    return QColor(palette(current().name)[name])


def zoomed(pixels: float) -> int:
    """For a length that has to grow with the text."""
    return round(pixels * current().zoom)


def interface_font(scale: float = 1.0, *, bold: bool = False) -> QFont:
    font = QApplication.font()
    font.setPointSizeF(font.pointSizeF() * scale)
    font.setBold(bold)
    return font


def reading_font(points: float = 11) -> QFont:
    """Below 11 points, a wavy underline looks dashed."""
    font = QFont(["Noto Serif", "Charter", "Georgia", "DejaVu Serif"])
    font.setStyleHint(QFont.StyleHint.Serif)
    font.setPointSizeF(points * current().zoom)
    return font


def icon() -> QIcon:
    picture = QPixmap()
    picture.loadFromData((_RESOURCES / "icons" / "citewell.svg").read_bytes())
    return QIcon(picture)


def apply_theme(application: QApplication, theme: Theme | None = None) -> None:
    """Widgets choose a look by object name: "primary", "link", "muted", "error", "strong", "title"."""
    application.setStyle("Fusion")
    application.setWindowIcon(icon())
    _use(application, theme or current())


def switch_to(theme: Theme) -> None:
    """Restyles everything that is on screen."""
    application, before = QApplication.instance(), current()
    if theme != before and isinstance(application, QApplication):
        swaps = {old: palette(theme.name)[name] for name, old in palette(before.name).items()}
        with Restyling(swaps, theme.zoom / before.zoom).around_new_style_sheet():
            _use(application, theme)
        changed().restyled.emit()


def _use(application: QApplication, theme: Theme) -> None:
    before, changed().theme = current(), theme
    if theme.zoom != before.zoom:
        application.setFont(interface_font(theme.zoom / before.zoom))
    colours = QPalette(colour("paper"), colour("window"))
    for role, name in _ROLES.items():
        colours.setColor(role, colour(name))
    for role in (QPalette.ColorRole.WindowText, QPalette.ColorRole.Text, QPalette.ColorRole.ButtonText):
        colours.setColor(QPalette.ColorGroup.Disabled, role, colour("disabled"))
    application.setPalette(colours)
    sheet = Template((_RESOURCES / "themes" / "window.qss").read_text(encoding="utf-8"))
    sizes = {"title_size": f"{16 * theme.zoom:g}pt", "small_size": f"{8 * theme.zoom:g}pt"}
    pictures = {"icons": Path(str(_RESOURCES / "icons")).as_posix(), "theme": theme.name}
    application.setStyleSheet(sheet.substitute(palette(theme.name) | sizes | pictures))
