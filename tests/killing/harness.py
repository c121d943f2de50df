"""One kill from start to finish: a fresh library, a child, SIGKILL, the checks, resuming, the checks."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

from citewell.app import App
from citewell.errors import CitewellError
from citewell.library.integrity import problems
from killing import checks
from killing.scenarios import NEVER, SCENARIOS, in_old_format, publish
from libraries import provide_library
from servers.slack import SlackServer
from world import World

LONGEST_DELAY = 0.02  # seconds


@dataclass
class Kill:
    """It comes `delay` seconds after the child begins its nth writing statement; with none, right at it."""

    scenario: str
    statement: int
    delay: float = 0.0
    at: str = ""  # the last step or stage that the child had begun
    in_transaction: bool = False  # for certain
    too_late: bool = False
    shown: Counter = field(default_factory=Counter)
    steps_shown: int = 0
    green: int = 0  # claims, in the library as it was left
    repeated_calls: int = 0  # to the reviewer
    recovery: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def hear(self, kind, said):
        if kind == "at":
            [self.at] = said
        elif kind == "shown":
            self.shown[tuple(said)] += 1
        elif kind == "took":
            self.steps_shown += 1
        elif kind == "now":
            [self.in_transaction] = said
        elif kind == "ended":
            self.too_late = True
        elif kind == "crashed":
            self.faults += said
        elif said != [-signal.SIGKILL]:
            raise RuntimeError(f"The child ended with {said}, not by the kill.")


@dataclass
class _Undisturbed:
    folder: Path
    held_before: Counter
    asked_before: list
    statements: int = 0
    calls: int = 0
    result: dict = field(default_factory=dict)


class Harness(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self._folder = folder
        (folder / "world").mkdir()
        self.world = self.enter_context(World(folder / "world"))
        publish(self.world)
        self._slack = self.enter_context(SlackServer())
        no_keys = "keyring.backends.fail.Keyring"
        self.enter_context(
            patch.dict(os.environ, CITEWELL_SLACK_WEBHOOK=self._slack.webhook, PYTHON_KEYRING_BACKEND=no_keys)
        )
        path = os.pathsep.join(filter(None, [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]))
        self._server = self.enter_context(
            subprocess.Popen(
                [sys.executable, "-m", "killing.child"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                env=os.environ | {"PYTHONPATH": path},
            )
        )
        self._undisturbed = {}

    def at_random(self, scenario, chance):
        """Half of the kills come right at a statement. One that comes after the work is drawn again."""
        for attempt in range(20):
            statement = chance.randint(1, self.statements(scenario))
            delay = chance.choice([0, chance.uniform(0, LONGEST_DELAY)])
            if not (kill := self.kill(Kill(scenario, statement, delay))).too_late:
                return self.examine(kill), attempt
        raise RuntimeError(f"No kill landed inside {scenario}.")

    def statements(self, scenario):
        if scenario not in self._undisturbed:
            self._run_undisturbed(scenario)
        return self._undisturbed[scenario].statements

    def home(self, scenario):
        return self._folder / scenario / "home"

    def kill(self, kill):
        self.statements(kill.scenario)
        self._reset(kill.scenario)
        pid, killed = None, False
        for kind, *said in self._order(kill.scenario, statement=kill.statement, halts=not kill.delay):
            if kind == "pid":
                [pid] = said
            else:
                kill.hear(kind, said)
            if kind in ("now", "ended", "crashed") and not killed:
                time.sleep(kill.delay)
                os.kill(pid, signal.SIGKILL)
                killed = True
        return kill

    def examine(self, kill):
        home, undisturbed = self.home(kill.scenario), self._undisturbed[kill.scenario]
        steps = SCENARIOS[kill.scenario].steps
        try:
            with closing(App(home)) as app:
                kill.green = checks.green_count(home)
                kill.faults += self._unsound(home, undisturbed.held_before + kill.shown)
                shown = steps[: kill.steps_shown]
                kill.faults += [
                    f"Shown as done, but lost: {each.name}" for each in shown if not each.is_saved(app)
                ]
                kill.recovery += _go_on(app, steps[kill.steps_shown :], bool(kill.shown))
                kill.faults += self._unsound(home, undisturbed.held_before + kill.shown)
                kill.faults += checks.differences(checks.result(app), undisturbed.result)
                kill.faults += self._misdelivered(app)
        except CitewellError as error:
            kill.faults.append(f"Refused: {error}")
        kill.repeated_calls = len(self.world.judge.requests) - undisturbed.calls
        return kill

    def _unsound(self, home, shown):
        return [
            *problems(home, NEVER),
            *checks.lost(home, shown),
            *checks.unearned_green(home, self.world.judge),
        ]

    def _misdelivered(self, app):
        """A digest arrives once, or the analyst is told that it may not have."""
        parts = [each for digest in app.digests.made() for each in app.digests.filed(digest).deliveries]
        posted, unsure = len(self._slack.posted), len(app.digests.undelivered())
        return (
            []
            if len(parts) - unsure <= posted <= len(parts)
            else [f"Slack got {posted} of {len(parts)} parts."]
        )

    def _run_undisturbed(self, name):
        scenario, home = SCENARIOS[name], self.home(name)
        home.mkdir(parents=True)
        shutil.copy(self.world.home / "settings.toml", home)
        provide_library(home)
        self.world.judge.states.clear()
        with closing(App(home)) as app:
            scenario.prepare(self.world, app)
        if scenario.old_format:
            in_old_format(home, scenario.old_format)
        template = shutil.copytree(home, home.with_name("before"))
        found = self._undisturbed[name] = _Undisturbed(
            template, checks.held(home), self.world.judge.states[:]
        )
        self._reset(name)
        said = {kind: rest for kind, *rest in self._order(name)}
        if "crashed" in said:
            raise RuntimeError(*said["crashed"])
        [found.statements], found.calls = said["ended"], len(self.world.judge.requests)
        with closing(App(home)) as app:
            found.result = checks.result(app)
            if idle := [step.name for step in scenario.steps if not step.is_saved(app)]:
                raise RuntimeError(f"Even undisturbed, these save nothing: {idle}")

    def _reset(self, scenario):
        """The reviewer forgets too, or an approval in one kill would vouch for a green in the next."""
        shutil.rmtree(self.home(scenario))
        shutil.copytree(self._undisturbed[scenario].folder, self.home(scenario))
        self.world.judge.states[:] = self._undisturbed[scenario].asked_before
        self.world.judge.requests.clear()
        self._slack.posted.clear()

    def _order(self, scenario, **moment):
        return self.ask(scenario=scenario, home=str(self.home(scenario)), **moment)

    def ask(self, **order):
        """What the fork server and its child say, until the child has ended."""
        print(json.dumps(order), file=self._server.stdin, flush=True)
        for line in self._server.stdout:
            yield (said := json.loads(line))
            if said[0] == "exit":
                return
        raise RuntimeError("The fork server died.")


def _go_on(app, steps, has_begun):
    """Take up what was cut short, then the steps that are left. Yields what that took."""
    quietly = {"watch": lambda _: None, "cancel": NEVER}
    for report in (app.report(each.id) for each in app.summaries()):
        if report.state != "finished":
            app.resume(report.id, **quietly)
            yield "resumed"
        elif any(checks.awaits_review(report.verdict(claim)) for claim in report.draft.claims):
            app.review_again(report.id, **quietly)
            yield "reviewed again"
    if app.digests.owed():
        app.digests.retry(NEVER)
        yield "sent what was owed"
    for place, step in enumerate(steps):
        if not step.is_saved(app):
            if has_begun:
                raise CitewellError(
                    f"The {step.name} had been shown under way, but resuming did not finish it."
                )
            step.take(app, quietly["watch"])
            if not place:
                yield "took the step again"
