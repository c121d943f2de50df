"""Reads web pages, several at once. A bad page is a reading with a reason, never an exception."""

import re
import threading
import time
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from citewell.concurrency import Cancel, in_parallel, interruptibly, raise_if_stopped
from citewell.report.sources import Reading, SourceState
from citewell.sources.formats import extract
from citewell.sources.outcomes import Document, Unreadable

AT_ONCE = 16
AT_ONCE_PER_HOST = 4
_EXTRACTION_SECONDS = 300.0  # room for the longest PDF that we take


class Fetcher:
    def __init__(self, allow_hosts: Collection[str], seconds: float = 20.0) -> None:
        self._allow_hosts = tuple(allow_hosts)
        self._seconds = seconds

    def read(self, url: str, cancel: Cancel) -> Reading:
        try:
            return self._document(url, cancel).as_reading(url, url)
        except Unreadable as failure:
            return failure.as_reading(url, url)

    def read_all(self, urls: Iterable[str], cancel: Cancel) -> Iterator[Reading]:
        """One reading for each address, as they finish."""
        wanted = list(urls)
        turns = _Turns(wanted)

        def read_next(_: int) -> Reading:
            with turns.take() as url:
                raise_if_stopped(abandoned)
                return self.read(url, cancel)

        abandoned = Cancel()
        try:
            yield from in_parallel(range(len(wanted)), read_next, AT_ONCE, cancel)
        finally:
            abandoned.set()

    @staticmethod
    def may_stand_in(reading: Reading) -> bool:
        """Another's copy may replace a page that we could not get, but not one that we refused."""
        return reading.state in (SourceState.BLOCKED, SourceState.DEAD, SourceState.EMPTY)

    def _on_hop(self, url: str, proxy: str) -> None:
        """Runs before each request. `proxy` is given if it would take a loopback address elsewhere."""

    def _document(self, url: str, cancel: Cancel) -> Document:
        from citewell.sources.download import download

        deadline = time.monotonic() + self._seconds

        def check() -> None:  # ends the thread that `interruptibly` walked away from
            raise_if_stopped(cancel)
            if time.monotonic() > deadline:
                raise TimeoutError

        try:
            got = interruptibly(
                lambda: download(url, self._allow_hosts, self._seconds, check, self._on_hop),
                cancel,
                self._seconds,
            )
        except TimeoutError:
            reason = f"The page did not arrive within {self._seconds:g} seconds."
            raise Unreadable(SourceState.DEAD, reason) from None
        try:
            document = interruptibly(
                lambda: extract(got.body, got.url, got.content_type, cancel), cancel, _EXTRACTION_SECONDS
            )
        except TimeoutError:
            reason = f"Extracting its text passed the limit of {_EXTRACTION_SECONDS:g} seconds."
            raise Unreadable(SourceState.REFUSED, reason) from None
        if not got.end_confirmed and _is_unfinished_html(got.body):
            return replace(document, missing="The connection closed before the end of the page.")
        return document


def _is_unfinished_html(body: bytes) -> bool:
    markup = body.lower()
    return b"<html" in markup[:2000] and b"</html" not in markup and b"</body" not in markup


class _Turns:
    """Hands out addresses whose host has room, so that a slow host holds up only its own pages."""

    def __init__(self, urls: Iterable[str]) -> None:
        self._waiting: dict[str, deque[str]] = {}
        self._busy: Counter[str] = Counter()
        self._changed = threading.Condition()
        for url in urls:
            host = re.split(r"[/?#]", url.partition("//")[2])[0].lower()
            self._waiting.setdefault(host, deque()).append(url)

    @contextmanager
    def take(self) -> Iterator[str]:
        with self._changed:
            while self._busy[host := min(self._waiting, key=self._busy.__getitem__)] >= AT_ONCE_PER_HOST:
                self._changed.wait()
            self._busy[host] += 1
            url = self._waiting[host].popleft()
            if not self._waiting[host]:
                del self._waiting[host]
        try:
            yield url
        finally:
            with self._changed:
                self._busy[host] -= 1
                self._changed.notify_all()
