"""How long a run takes with each kind of collector, as a ratio to the same run without tracing.

The command line exits as soon as the run returns, so this holds all that it waits for.

    PYTHONPATH=tests python -m benchmarks.tracing
"""

import argparse
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import keyring
import keyring.backends.fail

from servers.base import hang
from servers.collector import CollectorServer
from world import REVENUE, World, cited

KINDS = ("off", "live", "dead", "hanging", "hangs after answering")


def seconds(world, kind, url):
    with CollectorServer() as collector:
        world.configure("tracing", provider="none" if kind == "off" else "otlp", url=collector.url)
        if kind == "dead":
            collector.stop()
        collector.fault = hang if kind.startswith("hang") else None
        if kind == "hangs after answering":
            collector.next_faults.append(None)
        began = time.perf_counter()
        report = world.audit(f"{cited(REVENUE)}\n\n[1]: {url}")
        took = time.perf_counter() - began
        assert len(report.problems) == (kind not in ("off", "live")), report.problems
        assert kind != "live" or collector.roots
        return took


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--page-seconds", type=float, default=2.0, help="how slow the cited page is")
    options = parser.parse_args()
    keyring.set_keyring(keyring.backends.fail.Keyring())
    times = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        (home := Path(folder) / "home").mkdir()
        with World(home) as world:
            url = world.publish_norvik()
            seconds(world, "off", url)  # the imports
            world.site.delay = options.page_seconds
            for kind in KINDS * options.rounds:
                times[kind].append(seconds(world, kind, url))
    baseline = statistics.median(times["off"])
    for kind in KINDS:
        median = statistics.median(times[kind])
        print(f"{kind}: {median:.2f} s, {median / baseline:.2f} times")


if __name__ == "__main__":
    main()
