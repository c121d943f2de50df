"""A question whose answer is on a page that only a name in the first page leads to."""

from servers.pages import article
from world import BUYERS, PLANTS, cited, plan_of, searching

QUESTION = "Where is the owner of Norvik Pumps based?"
OWNER = "The owner of Norvik Pumps is Halden Foundation."
SEAT = "Halden Foundation has its seat at Tromso."
FILLER = (
    "Its trustees meet twice every year, once during spring and once during autumn.",
    "They publish minutes after each meeting, together with a list naming every grant made.",
)


def publish_second_step(world):
    world.configure("models", folder=str(world.home / "no models"))  # words alone rank so few pages
    world.plan = plan_of(QUESTION)
    world.critic = searching("Halden Foundation seat")
    world.judge.noul = lambda state: 0.9 if "Tromso" in state.get("passage", "") else 0.2
    page = article("Halden Foundation", SEAT, "From there this owner runs what it holds.", *FILLER)
    world.search.add(world.site.add("halden", page), "Halden Foundation", "seat")


def publish_two_steps(world):
    world.publish("Norvik Pumps", OWNER, PLANTS, BUYERS)
    world.draft = f"{cited(OWNER)} {cited(SEAT, '[2]')}"
    publish_second_step(world)


def timeline(world, report):
    return "\n".join(event.message for event in world.app.events(report.id))
