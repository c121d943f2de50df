"""Sets Python up for a window, which has to open soon and to answer while other threads are at work."""

import builtins
import gc
import sys

import PySide6.QtCore  # noqa: F401  (it installs the import hook)

_SWITCH_SECONDS = 0.0005
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def remove_import_hook() -> None:
    """PySide reads the source of every module imported after it, for `__feature__`, which we never use.

    That adds half again to the time that the services' libraries take to load.
    """
    builtins.__import__ = vars(builtins).get("__orig_import__", builtins.__import__)


def tune_interpreter() -> None:
    remove_import_hook()
    # Qt gives up the interpreter's lock in many calls, and each time a busy thread keeps it this long.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # A full collection stops every thread. By default, loading a run's libraries sets off several.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
