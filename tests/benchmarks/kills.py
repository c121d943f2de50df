"""Kill Citewell with SIGKILL at seeded random moments, and check the library each time.

    python tests/benchmarks/kills.py [--kills 100] [--seed 1]

It needs fork, and contacts only stand-in servers on loopback. It exits with 1 if any check failed.
"""

import argparse
import itertools
import random
import sys
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).parents[1]))

from killing.harness import Harness
from killing.scenarios import SCENARIOS


def in_turn(names):
    """The areas take turns, and within each its scenarios."""
    by_area = defaultdict(list)
    for name in names:
        by_area[SCENARIOS[name].area].append(name)
    return map(next, itertools.cycle(map(itertools.cycle, by_area.values())))


def describe(name, kills, statements):
    places = sorted(kill.statement for kill in kills)
    print(f"{name}: {len(kills)} kills, from statement {places[0]} to {places[-1]} of {statements}")
    print(f"  during: {dict(Counter(kill.at for kill in kills))}")
    print(f"  then: {dict(Counter(' and '.join(kill.recovery) or 'nothing to do' for kill in kills))}")
    print(f"  most reviewer calls repeated: {max(kill.repeated_calls for kill in kills)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    options = parser.parse_args()
    chance, kills, late = random.Random(options.seed), [], 0
    with TemporaryDirectory() as folder, Harness(Path(folder)) as harness:
        for name in itertools.islice(in_turn(options.only), options.kills):
            kill, missed = harness.at_random(name, chance)
            kills.append(kill)
            late += missed
            for fault in dict.fromkeys(kill.faults):
                print(f"FAULT {name}, statement {kill.statement} + {kill.delay:.4f} s: {fault}", flush=True)
        for name in dict.fromkeys(kill.scenario for kill in kills):
            describe(name, [kill for kill in kills if kill.scenario == name], harness.statements(name))
    failed = sum(bool(kill.faults) for kill in kills)
    print(f"{len(kills)} kills inside the work ({late} more came too late and were drawn again)")
    print(f"{sum(kill.in_transaction for kill in kills)} for certain inside an open write transaction")
    print(f"{sum(kill.shown.total() + kill.steps_shown for kill in kills)} things shown as saved were sought")
    print(f"{sum(kill.green for kill in kills)} green claims were checked as the kills left them")
    print(f"{failed} kills with a fault")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
