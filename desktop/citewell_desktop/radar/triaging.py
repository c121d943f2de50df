"""Saves what the analyst does with stories, in order, and remembers how to take it back."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from PySide6.QtCore import QObject, Signal

from citewell.app import App
from citewell.radar.stories import Story, Triage
from citewell_desktop.jobs import Jobs


class Triaging(QObject):
    saved = Signal()
    thumbed = Signal()
    failed = Signal(object)

    def __init__(self, app: App, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self.changes = 0  # a list that was asked for before the last of them is out of date
        self.history: list[tuple[Story, Story]] = []  # before and after
        self._app, self._jobs = app, jobs
        self._unsaved: deque[Callable[[], object]] = deque()
        self._saving = threading.Lock()

    def change(self, before: Story, after: Story) -> None:
        self.history.append((before, after))
        self._save(before, after)

    def undo(self) -> Story:
        """The story as it was."""
        before, after = self.history.pop()
        self._save(after, before)
        return before

    def flush(self) -> None:
        """Not on the UI thread. Jobs overtake each other, so each saves all that waits."""
        with self._saving:
            while self._unsaved:
                self._unsaved.popleft()()

    def _save(self, before: Story, after: Story) -> None:
        self.changes += 1
        thumbed = after.thumb != before.thumb
        if thumbed:
            self._unsaved.append(lambda: self._app.radar.thumb(after.id, after.thumb))
        else:
            if before.triage is Triage.SAVED:  # the library keeps a saved story saved when it is only read
                self._unsaved.append(lambda: self._app.radar.triage(after.id, Triage.NEW))
            self._unsaved.append(lambda: self._app.radar.triage(after.id, after.triage))
        self._jobs.start(self.flush, partial(self._finish, thumbed))

    def _finish(self, thumbed: bool, outcome: Future[None]) -> None:
        if error := outcome.exception():
            self.failed.emit(error)
        else:
            (self.thumbed if thumbed else self.saved).emit()
