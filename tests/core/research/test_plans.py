from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from citewell.research.plans import Plan, plan_in_code

TODAY = date(2031, 3, 1)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Norvik Pumps revenue", ["Norvik Pumps revenue"]),
        ("Who owns Norvik, and where are its plants?", ["Who owns Norvik?", "Where are Norvik's plants?"]),
        ("What does Talmar make? Is it profitable?", ["What does Talmar make?", "Is Talmar profitable?"]),
        ("What is Docker? Can goats swim?", ["What is Docker?", "Can goats swim?"]),
        ("Did Norvik close the plant, and why?", ["Did Norvik close the plant, and why?"]),
        ("Which of Norvik and Talmar is older?", ["Which of Norvik and Talmar is older?"]),
    ],
)
def test_each_thing_asked_becomes_a_question_that_stands_alone(question, expected):
    assert [each.text for each in plan_in_code(question, TODAY).sub_questions] == expected


@pytest.mark.parametrize(("words", "year"), [("the latest results", "2031"), ("results last year", "2030")])
def test_a_question_about_now_is_searched_with_the_right_year(words, year):
    [planned] = plan_in_code(f"What were {words}?", TODAY).sub_questions
    assert planned.queries[0].endswith(year)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["Who", "what", "it", "Norvik", ", and", "?", ";", "é", "\\1", "\n"])))
def test_any_question_gets_a_plan_that_survives_storage(words):
    plan = plan_in_code(" ".join(["owns", *words]), TODAY)
    assert plan.sub_questions
    assert Plan.from_json(plan.as_json()) == plan
