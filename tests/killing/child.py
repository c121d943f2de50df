"""A fork server: it loads Citewell once, and then starts a process to be killed in a few milliseconds.

Orders come on standard input and answers leave on standard output, each a line of JSON.
"""

import json
import os
import signal
import sqlite3
import sys
import threading
import traceback
from contextlib import closing
from pathlib import Path

from citewell.app import App
from citewell.report.events import EventKind
from killing.crowd import write_at_once
from killing.scenarios import SCENARIOS

_WRITES = ("BEGIN IMMEDIATE", "COMMIT", "INSERT", "REPLACE", "UPDATE", "DELETE", "CREATE", "ALTER", "DROP")
_connect = sqlite3.connect


def say(*words):
    os.write(1, json.dumps(words).encode() + b"\n")  # short, so the pipe takes it whole or not at all


class Work:
    """Counts the statements that write, and calls for the kill at the chosen one."""

    def __init__(self, scenario, home, statement=0, halts=False):
        self.scenario, self.home, self.statement, self.halts = SCENARIOS[scenario], home, statement, halts
        self.written = 0
        self.counting = threading.Lock()

    def run(self):
        sqlite3.connect = self._connect
        say("at", "opening")
        with closing(App(Path(self.home))) as app:
            for place, step in enumerate(self.scenario.steps):
                say("at", step.name)
                step.take(app, self._watch)
                say("took", place)
            say("ended", self.written)

    def _watch(self, event):
        if event.kind is EventKind.STAGE:
            say("at", event.stage)
        if event.lasting:
            say("shown", "event", event.report_id, event.message[:200])
        elif event.kind is EventKind.VERDICT:
            say("shown", "verdict", event.data["claim"])

    def _connect(self, *arguments, **options):
        db = _connect(*arguments, **options)
        writing = []

        def note(sql):
            if sql.startswith("BEGIN"):
                writing[:] = [True] if sql == "BEGIN IMMEDIATE" else []
            if writing and sql.lstrip().startswith(_WRITES):
                self._count(sql)

        db.set_trace_callback(note)
        return db

    def _count(self, sql):
        with self.counting:
            self.written += 1
            is_due = self.written == self.statement
        if is_due:
            say("now", self.halts and not sql.startswith("BEGIN"))
            if self.halts:
                threading.Event().wait()


def _attempt(order):
    try:
        Work(**order).run()
    except BaseException:  # noqa: BLE001  (the harness raises it)
        say("crashed", traceback.format_exc()[-3000:])


def serve():
    for line in sys.stdin:
        order = json.loads(line)
        if "deciding_on" in order:
            sqlite3.connect = _connect
            say("exit", *write_at_once(Path(order["home"]), order["deciding_on"]))
        elif not order.get("statement"):  # undisturbed, and here, so that every fork finds all loaded
            _attempt(order)
            say("exit", 0)
        elif pid := os.fork():
            say("exit", os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        else:
            signal.alarm(120)  # in case the harness dies first
            say("pid", os.getpid())
            _attempt(order)
            threading.Event().wait()  # so that its id is still its own when the kill comes


if __name__ == "__main__":
    serve()
