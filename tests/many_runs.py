"""A long series of runs that end in every way, and what the process holds after them. Linux only."""

import gc
import threading
import time
from functools import partial
from pathlib import Path

from servers import base
from servers.pages import article
from world import BUYERS, PLANTS, cited, replacing

# How a run of each kind ends.
KINDS = {
    "research": "finished",
    "audit": "finished",
    "research, stopped": "stopped",
    "audit, reviewer down": "finished",
    "research, writer down": "failed",
    "audit, stopped": "stopped",
}


def next_run(world, app, number):
    """The run, which takes `watch` and `cancel`, and how it should end. No cache has seen its page."""
    kind = list(KINDS)[number % len(KINDS)]
    for server in (world.site, world.search, world.judge, world.writer):
        server.requests.clear()
    for kept in (world.judge.states, world.search.queries, *world.asked.values()):
        kept.clear()
    app.save_settings(app.settings())  # ends the pause after an outage
    revenue = f"Norvik Pumps had revenue of {1000 + number} million euros in 2025."
    orders = [
        f"Order {number}-{each} left the yard on time, and reached its buyer by road." for each in range(40)
    ]
    url = world.site.add("annual", article("Norvik Pumps annual report", revenue, PLANTS, BUYERS, *orders))
    if not number:
        world.search.add(url, "Norvik Pumps annual report", revenue)
    world.draft = f"{cited(revenue)} {cited('Norvik Pumps sells submarines.')}"
    world.repair = replacing(cited(PLANTS))
    world.judge.fault = base.status(401) if "reviewer down" in kind else None
    world.writer.fault = base.status(401) if "writer down" in kind else None
    if kind.startswith("audit"):
        path = world.home.parent / "draft.md"
        path.write_text(f"{world.draft}\n\n[1] Norvik: {url}\n", "utf-8")
        start = partial(app.audit, path)
    else:
        start = partial(app.research, f"What was the revenue of Norvik Pumps in 2025? ({number})")

    def run(watch, cancel):
        def stop_during_a_call(server, request):
            if b'"claim":' in request.body:
                cancel.set()

        if "stopped" in kind:
            world.judge.fault = stop_during_a_call
        return start(watch=watch, cancel=cancel)

    return run, KINDS[kind]


def in_use():
    """Python's threads, and open files of every sort."""
    return threading.active_count(), len(list(Path("/proc/self/fd").iterdir()))


def settled(at_most=(0, 0), seconds=0.3):
    """`in_use`, once it is down to `at_most` or the time is up: a stopped run's calls end by themselves."""
    gc.collect()
    deadline = time.monotonic() + seconds
    while (now := in_use()) and time.monotonic() < deadline:
        if all(count <= most for count, most in zip(now, at_most, strict=True)):
            break
        time.sleep(0.01)
    return now
