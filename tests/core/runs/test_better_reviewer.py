"""A released library whose verdicts came from an earlier built-in model."""

import json

import pytest

from citewell.providers.models import BUILTIN_REVIEWER
from citewell.report.decisions import DecisionKind
from kept_libraries import lay_out, query, tamper
from servers.base import status
from servers.systemone import SAYS_NOTHING, SUPPORTS
from world import World

REPORT = "x25x5ts6"
EARLIER = "MoritzLaurer/an-earlier-model@0123456789ab, scorer 1"


@pytest.fixture
def judged_by(home):
    def open_world(model):
        path = lay_out(home, 9)
        tamper(path, f"UPDATE verdicts SET reviewer = 'builtin', model = '{model}' WHERE score NOT NULL")
        return World(home)

    return open_world


def history(world):
    return query(world.home / "library.sqlite", "SELECT id, status, score, model FROM verdicts ORDER BY id")


def test_show_offers_a_review_which_adds_to_the_history(judged_by, citewell):
    with judged_by(EARLIER) as world:
        assert f"citewell review {REPORT}" in citewell("show", REPORT)[1]
        shown, before = json.loads(citewell("show", REPORT, "--json")[1]), history(world)
        assert shown["better_reviewer"]
        assert all(claim["outdated"] == (claim["model"] == EARLIER) for claim in shown["claims"])

        after = json.loads(citewell("review", REPORT, "--json")[1])
        assert not after["better_reviewer"]
        assert EARLIER not in [claim["model"] for claim in after["claims"]]
        assert history(world)[: len(before)] == before
        assert "better reviewer" not in citewell("show", REPORT)[1]


def test_verdicts_of_todays_model_are_left_alone(judged_by):
    with judged_by(f"{BUILTIN_REVIEWER}, and more") as world:
        report = world.app.report(REPORT)
        assert not report.better_reviewer
        world.review_again(report)
        assert not [state for state in world.judge.states if "claim" in state]


def test_a_failed_review_costs_no_verdict_and_says_why(judged_by):
    with judged_by(EARLIER) as world:
        report = world.app.report(REPORT)
        world.judge.fault = status(401)
        after = world.review_again(report)
        assert after.verdicts == report.verdicts
        assert "the reviewer failed" in after.better_reviewer


@pytest.mark.parametrize(("answer", "stands"), [(SUPPORTS, True), (SAYS_NOTHING, False)])
def test_holds_lapses_only_where_the_new_verdict_is_worse(judged_by, answer, stands):
    with judged_by(EARLIER) as world:
        report = world.app.report(REPORT)
        claim = next(claim for claim in report.draft.claims if report.verdict(claim).status == "supported")
        world.app.decisions.decide(REPORT, claim.id, DecisionKind.HOLDS)
        world.judge.choose = lambda state: answer
        after = world.review_again(report)
        assert not after.is_outdated(claim)
        assert bool(after.decision(claim)) is stands
