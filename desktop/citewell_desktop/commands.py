"""Everything that the menus and the toolbar offer, with its shortcut."""

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QPushButton, QSizePolicy, QWidget

from citewell_desktop.widgets import button


class Commands:
    def __init__(self, window: QMainWindow) -> None:
        menus = window.menuBar()
        file, report = menus.addMenu("&File"), menus.addMenu("&Report")
        self.view, help_menu = menus.addMenu("&View"), menus.addMenu("&Help")

        self.research = add_command(file, "&New research", "Ctrl+N")
        self.audit = add_command(file, "&Audit a report…", "Ctrl+O")
        file.addSeparator()
        self.settings = add_command(file, "&Settings", "Ctrl+,")
        self.settings.setMenuRole(QAction.MenuRole.PreferencesRole)
        file.addSeparator()
        self.quit = add_command(file, "&Quit", "Ctrl+Q")
        self.next_claim = add_command(report, "&Next open claim", "N", "F8")
        self.previous_claim = add_command(report, "&Previous open claim", "P", "Shift+F8")
        report.addSeparator()
        self.follow_up = add_command(report, "Ask a &follow-up", "Ctrl+Shift+N")
        self.stop = add_command(report, "&Stop this run", "Ctrl+.")
        self.library = add_command(self.view, "&Library", "Ctrl+L")
        self.view.addSeparator()
        self.welcome = add_command(help_menu, "&How Citewell works", "F1")
        self.sample = add_command(help_menu, "&Try the sample")

        toolbar = window.addToolBar("Commands")
        toolbar.setMovable(False)
        toolbar.toggleViewAction().setVisible(False)
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        for widget in (_button(self.research, "primary"), _button(self.audit), gap, _button(self.settings)):
            toolbar.addWidget(widget)


def add_command(menu: QMenu, text: str, *shortcuts: str) -> QAction:
    action = menu.addAction(text)
    action.setShortcuts([QKeySequence(shortcut) for shortcut in shortcuts])
    return action


def _button(action: QAction, look: str = "") -> QPushButton:
    widget = button(action.text().replace("&", ""), action.trigger, look)
    widget.setToolTip(action.shortcut().toString(QKeySequence.SequenceFormat.NativeText))
    return widget
