import pytest

from citewell.research.planning.follow_up import in_full
from world import QUESTION


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("and its debt?", "Norvik Pumps's debt?"),
        ("Who owns it?", "Who owns Norvik Pumps?"),
        ("And in 2024?", "What was the revenue of Norvik Pumps in 2024?"),
        ("What about Talmar Valves?", "What was the revenue of Talmar Valves in 2025?"),
        ("and the debt?", "The debt (Norvik Pumps)?"),
        ("Who founded Talmar Valves?", "Who founded Talmar Valves?"),
        ("Who founded Norvik?", "Who founded Norvik?"),
    ],
)
def test_a_follow_up_is_spelled_out(typed, meant):
    assert in_full(typed, QUESTION) == meant


def test_a_follow_up_starts_from_the_saved_sources_and_fetches_none_again(world):
    world.publish_norvik()
    earlier = world.research()
    report = world.research("and its plants?", follows=earlier.id)
    assert (report.question, report.sources) == ("and its plants?", earlier.sources)
    assert len(world.site.requests) == 1
    assert QUESTION in world.asked["plan"][-1]


def test_a_chain_of_follow_ups_keeps_its_subject_with_no_chat_model(world):
    world.configure("writer", provider="quotes")
    world.publish_norvik()
    second = world.research("and its plants?", follows=world.research().id)
    third = world.research("and its orders?", follows=second.id, web=False)
    assert [each.question for each in third.coverage] == ["Norvik Pumps's orders?"]


def test_saved_pages_answer_with_no_web(world):
    url = world.publish_norvik()
    world.research()
    report = world.research(web=False, saved_pages=True)
    assert (report.status, [source.url for source in report.sources]) == ("approved", [url])
    assert len(world.site.requests) == 1
