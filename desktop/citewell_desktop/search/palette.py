"""The menus' commands, found by name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QMenuBar

from citewell_desktop.commands import keys_of


@dataclass(frozen=True)
class Command:
    action: QAction
    menu: str  # such as "File › Export"

    @property
    def name(self) -> str:
        return self.action.text().replace("&", "")

    @property
    def keys(self) -> str:
        return keys_of(self.action)


def matching_commands(menus: QMenuBar, text: str) -> list[Command]:
    """Those that can be used now, and have a word that starts with each word of `text`."""
    typed = text.casefold().split()
    by_action = {menu.menuAction(): menu for menu in menus.window().findChildren(QMenu)}
    found = [
        command
        for command in _commands(menus.actions(), by_action, ())
        if _has_all(f"{command.menu} {command.name}", typed)
    ]
    return sorted(found, key=lambda command: not _has_all(command.name, typed))


def _has_all(name: str, typed: list[str]) -> bool:
    return all(re.search(rf"(?<!\w){re.escape(word)}", name.casefold()) for word in typed)


def _commands(
    actions: list[QAction], menus: dict[QAction, QMenu], path: tuple[str, ...]
) -> Iterator[Command]:
    for action in actions:
        if action.isSeparator() or not (action.isEnabled() and action.isVisible()):
            continue
        if action in menus:
            yield from _commands(menus[action].actions(), menus, (*path, action.text().replace("&", "")))
        else:
            yield Command(action, " › ".join(path))
