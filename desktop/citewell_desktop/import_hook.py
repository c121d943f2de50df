"""PySide reads the source of every module imported after it, for `__feature__`, which Citewell never uses."""

import builtins

import PySide6.QtCore  # noqa: F401  (it installs the hook)


def remove_import_hook() -> None:
    """The hook adds half again to the time that the services' libraries take to load."""
    builtins.__import__ = vars(builtins).get("__orig_import__", builtins.__import__)
