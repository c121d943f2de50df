"""The one place where work leaves the UI thread, and where results come back to it."""

import os
import queue
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Generic, ParamSpec, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

T = TypeVar("T")
P = ParamSpec("P")

_BEHIND_THE_WINDOW = 5  # the models keep every core busy


class Jobs(QObject):
    """A job never waits for another, so long runs cannot starve quick reads.

    The workers are daemons: one that is stuck in the keyring or a socket must not keep the process alive.
    """

    _posted = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._waiting: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._changed = threading.Condition()
        self._workers = 0
        self._unfinished = 0
        self._closed = False
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def start(self, work: Callable[[], T], on_done: Callable[[Future[T]], None]) -> None:
        """Run `work` in the background; `on_done` gets its result or error on the UI thread."""
        if self._closed:
            return
        with self._changed:
            self._unfinished += 1
            if self._unfinished > self._workers:
                self._workers += 1
                threading.Thread(target=self._serve, daemon=True).start()
        self._waiting.put(partial(self._do, work, on_done))

    def on_ui_thread(self, callback: Callable[P, None]) -> Callable[P, None]:
        """A stand-in for `callback` that any thread may call. Calls arrive in order."""

        def post(*arguments: P.args, **keywords: P.kwargs) -> None:
            if not self._closed:
                with suppress(RuntimeError):  # Qt has destroyed the window, so nobody is listening
                    self._posted.emit(partial(callback, *arguments, **keywords))

        return post

    def close(self, seconds: float = 3.0) -> bool:
        """Deliver nothing more, and wait for the jobs under way. False if some are still at work."""
        self._closed = True
        for _ in range(self._workers):
            self._waiting.put(None)
        with self._changed:
            return self._changed.wait_for(lambda: not self._unfinished, seconds)

    def _serve(self) -> None:
        if sys.platform == "linux":  # elsewhere it would slow the whole process, and not this thread's work
            os.nice(_BEHIND_THE_WINDOW)
        for job in iter(self._waiting.get, None):
            job()
            del job  # an idle worker must not keep a result or a widget alive

    def _do(self, work: Callable[[], T], on_done: Callable[[Future[T]], None]) -> None:
        outcome: Future[T] = Future()
        try:
            outcome.set_result(work())
        except Exception as error:  # noqa: BLE001  (raised again on the UI thread)
            outcome.set_exception(error)
        self.on_ui_thread(on_done)(outcome)
        with self._changed:
            self._unfinished -= 1
            self._changed.notify_all()

    def _deliver(self, callback: Callable[[], None]) -> None:
        if not self._closed:
            callback()


class Latest(Generic[T]):
    """Reads one thing again and again, one job at a time, skipping requests that were overtaken."""

    def __init__(self, jobs: Jobs, on_done: Callable[[Future[T]], None]) -> None:
        self._jobs = jobs
        self._on_done = on_done
        self._next: Callable[[], T] | None = None
        self._busy = False

    def request(self, work: Callable[[], T]) -> None:
        self._next = work
        self._start_next()

    def _start_next(self) -> None:
        if self._next and not self._busy:
            work, self._next, self._busy = self._next, None, True
            self._jobs.start(work, self._finish)

    def _finish(self, outcome: Future[T]) -> None:
        self._busy = False
        self._start_next()
        self._on_done(outcome)
