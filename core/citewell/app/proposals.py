"""Finding support for a claim, and suggesting a fix for it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from citewell.app.desk import Desk
from citewell.library.library import Library

if TYPE_CHECKING:
    from citewell.wiring import Wiring


class Proposals:
    def __init__(self, library: Library, desk: Desk, wiring: Callable[[], "Wiring"]) -> None:
        self._library = library
        self._desk = desk
        self._wiring = wiring
