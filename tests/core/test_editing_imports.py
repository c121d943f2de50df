"""The analyst's changes to an imported report."""

import pytest

from servers.pages import article
from world import BUYERS, PLANTS, REVENUE, cited, statuses

REGATTA = "Norvik Pumps sponsors a sailing regatta in Bergen."


@pytest.fixture
def url(world):
    return world.site.add("results", article("Results", REVENUE, PLANTS, BUYERS))


def test_a_borrowed_green_goes_with_the_citation_that_it_borrowed_and_returns_on_undo(world, url):
    report = world.audit(f"{PLANTS} {cited(REVENUE)}\n\n## Sources\n\n[1] Results: {url}\n")
    assert statuses(report) == ["supported", "supported"]
    world.app.desk.remove(report.id, report.draft.claims[1].id)
    assert statuses(world.app.report(report.id)) == ["uncited"]
    world.app.desk.undo(report.id)
    assert statuses(world.app.report(report.id)) == ["supported", "supported"]


def test_a_new_citation_is_lent_to_its_paragraph_but_costs_no_decision(world, url):
    report = world.audit(f"{REVENUE} {PLANTS} {BUYERS}\n")
    first, _, last = report.draft.claims
    world.app.desk.decide(report.id, last.id, "wrong")
    world.app.desk.attach_source(report.id, first.id, url, world.cancel)
    after = world.app.report(report.id)
    assert statuses(after) == ["supported", "supported", "uncited"]
    assert after.decision(after.draft.claims[2]).kind == "wrong"
    world.app.desk.undo(report.id)
    assert statuses(world.app.report(report.id)) == ["uncited"] * 3
