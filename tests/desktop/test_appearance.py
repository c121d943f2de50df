"""Both themes can be read, and the window opens as it was left."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QTextCursor
from PySide6.QtWidgets import QLabel, QMainWindow, QSplitter

from citewell.data_folder import WINDOW_FILE
from citewell.report.verdicts import Status
from citewell_desktop.appearance import Appearance
from citewell_desktop.display import theme
from citewell_desktop.display.documents import Browser, style
from citewell_desktop.display.widgets import label

THEMES = ("light", "dark")
GROUNDS = ("window", "pane", "paper")
BANNERS = ("good_wash", "warning_wash", "bad_wash", "neutral_wash")


def contrast(first, second):
    """As WCAG 2 defines it."""

    def luminance(colour):
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in colour.getRgbF()[:3]]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    darker, lighter = sorted(luminance(QColor(each)) for each in (first, second))
    return (lighter + 0.05) / (darker + 0.05)


def too_faint(name, pairs, least):
    colours = theme.palette(name)
    ratios = {(ink, ground): round(contrast(colours[ink], colours[ground]), 2) for ink, ground in pairs}
    return {pair: ratio for pair, ratio in ratios.items() if ratio < least}


def test_both_themes_name_the_same_colours():
    assert theme.palette("light").keys() == theme.palette("dark").keys()


def test_names_that_share_a_colour_share_one_in_both_themes():
    """Text on screen changes theme colour by colour, without knowing the names."""
    light, dark = theme.palette("light"), theme.palette("dark")
    assert len({(light[name], dark[name]) for name in light}) == len({*light.values()})
    assert len({*light.values()}) == len({*dark.values()})


@pytest.mark.parametrize("name", THEMES)
def test_all_text_has_a_contrast_of_four_and_a_half(name):
    grounds = (*GROUNDS, *BANNERS, "hover", "accent_wash")
    pairs = [(ink, ground) for ink in ("text", "muted", "accent", "error") for ground in grounds]
    pairs += [("on_accent", "accent"), ("on_accent", "accent_dark"), ("text", "highlight")]
    for status in Status:
        pairs += [(f"{status}_ink", ground) for ground in (*grounds, f"{status}_wash")]
        pairs.append(("text", f"{status}_wash"))
    assert not too_faint(name, pairs, 4.5)


@pytest.mark.parametrize("name", THEMES)
def test_status_bars_and_underlines_have_a_contrast_of_three(name):
    pairs = [(status.value, ground) for status in Status for ground in (*GROUNDS, f"{status}_wash")]
    assert not too_faint(name, pairs, 3)


class Frame(QMainWindow):
    def __init__(self, home):
        super().__init__()
        self.text, self.words, self.panes = Browser("Text"), label("Words"), QSplitter()
        self.panes.addWidget(self.text)
        self.panes.addWidget(self.words)
        self.setCentralWidget(self.panes)
        self.setMinimumSize(400, 200)  # the offscreen platform warns when this changes
        self.resize(500, 300)
        self.appearance = Appearance(self, home, self.menuBar().addMenu("View"))

    def first_letter(self):
        return self.text.cursor_at(1).charFormat()


@pytest.fixture
def launch(qtbot, themed, home):
    def launch():
        theme.switch_to(theme.Theme())
        window = Frame(home)
        qtbot.addWidget(window)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        return window

    yield launch
    theme.switch_to(theme.Theme())


def test_the_theme_follows_the_system_until_one_is_chosen(launch, qapp, qtbot):
    window = launch()
    with qtbot.waitSignal(theme.changed().restyled):
        qapp.styleHints().colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert window.palette().window().color().name() == theme.palette("dark")["window"]
    window.appearance.themes["light"].trigger()
    qapp.styleHints().colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert theme.current().name == "light"


def test_text_on_screen_changes_theme_and_keeps_its_selection(launch):
    window = launch()
    with window.text.rewriting() as pen:
        pen.write("Revenue 🚚 doubled", style("unsure_ink", wash="unsure_wash"))
    window.text.moveCursor(QTextCursor.MoveOperation.EndOfWord, QTextCursor.MoveMode.KeepAnchor)
    light, dark = theme.palette("light"), theme.palette("dark")
    rich = QLabel(window, textFormat=Qt.TextFormat.RichText)
    rich.setText(f'<b style="color: {light["text"]}">{light["text"]}</b>')
    window.appearance.themes["dark"].trigger()
    assert window.first_letter().foreground().color().name() == dark["unsure_ink"]
    assert window.first_letter().background().color().name() == dark["unsure_wash"]
    assert window.text.textCursor().selectedText() == "Revenue"
    assert rich.text() == f'<b style="color: {dark["text"]}">{light["text"]}</b>'


def test_the_keys_zoom_all_text_and_bring_it_back(launch, qtbot):
    window = launch()
    with window.text.rewriting() as pen:
        pen.write("Revenue", style(font=theme.reading_font()))
    own = QLabel(window, font=theme.interface_font(1.2))

    def sizes():
        return [each.font().pointSizeF() for each in (window.first_letter(), window.words, window.text, own)]

    usual = sizes()
    for key, zoom in ((Qt.Key.Key_Plus, 1.1), (Qt.Key.Key_Equal, 1.25), (Qt.Key.Key_Minus, 1.1), ("0", 1)):
        qtbot.keyClick(window, key, Qt.KeyboardModifier.ControlModifier)
        assert sizes() == pytest.approx([size * zoom for size in usual])


def test_zooming_keeps_the_line_being_read_at_the_top(launch):
    window = launch()
    with window.text.rewriting() as pen:
        for number in range(300):
            pen.paragraph()
            pen.write(f"Line {number}", style(font=theme.reading_font()))
    window.text.scroll_to(3005)
    line = window.text.cursorForPosition(QPoint()).blockNumber()
    window.appearance.zoom_in.trigger()
    assert window.text.cursorForPosition(QPoint(0, 3)).blockNumber() == line > 0


def test_the_window_opens_as_it_was_left(launch):
    first = launch()
    first.appearance.themes["dark"].trigger()
    first.appearance.zoom_in.trigger()
    first.resize(640, 410)
    first.panes.setSizes([200, 430])
    sizes = first.panes.sizes()
    first.close()
    second = launch()
    assert (second.size(), second.panes.sizes()) == (first.size(), sizes)
    assert theme.current() == theme.Theme("dark", 1.1)
    assert second.appearance.themes["dark"].isChecked()


@pytest.mark.parametrize(
    "content", [b"\xff{", b"[]", b'{"zoom": 7}', b'{"theme": []}', b'{"panes": "0", "geometry": "0"}']
)
def test_a_broken_layout_file_is_ignored(launch, home, content):
    (home / WINDOW_FILE).write_bytes(content)
    assert launch().width() == 500
    assert theme.current() == theme.Theme()
