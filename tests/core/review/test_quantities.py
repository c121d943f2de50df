from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.labelled import own_rows
from citewell.documents.compose import compose
from citewell.documents.model import ReadResult, SourceState
from citewell.documents.plain_text import read_text
from citewell.report.drafts import Claim
from citewell.report.sources import Source
from citewell.report.verdicts import Status
from citewell.review.figures.check import check_figures
from citewell.review.passages.statements import statement_of
from citewell.review.reviewer import Evidence
from citewell.text.figures.mentions import figures_in

TABLE = "Sales, € million\n| Division | 2024 | 2025 |\n| Dairy | 240 | 300 |\n| Bakery | 180 | 150 |"


def check(text, *documents, published="", **details):
    claim = Claim("1", text, (1,), **details)
    statement = statement_of(claim)
    pages = [
        Evidence(Source(n, "", "", published=published), compose(read_text(each)))
        for n, each in enumerate(documents, 1)
    ]
    return check_figures(claim, statement, pages)


def test_nearly_all_bad_figures_are_stopped_and_nearly_no_good_ones(builtin, judge):
    """In prose, whether a figure that is there is for the claim's subject is left to the model."""

    def is_green(row):
        if check(row.claim, row.document).objections:
            return False
        reading = ReadResult("https://a.test/", "", SourceState.READ, page=compose(read_text(row.document)))
        return judge(builtin, row.claim, reading).status is Status.SUPPORTED

    rows = own_rows("figures")
    wrong = [(row.label, row.claim) for row in rows if is_green(row) != (row.label == "supported")]
    assert len(wrong) <= 0.03 * len(rows), "\n".join(map(str, wrong))


FRACTIONS = "The board raised its rate by 25 basis points, to a range of 2-1/2 to 2¾ percent."
PER_SHARE = (
    "Net income was $9.0 million, or $0.30 per share, "
    "compared to net income of $4.5 million or $0.15 per share."
)
TO_DATE = (
    "Sales for the quarter were $51 million, compared with $50 million. "
    "Sales for the first nine months were $165 million, compared with $150 million. "
    "The third quarter was wet."
)
TWO_LENGTHS = (
    "Interest expense was $7 million and $13 million for the three and six months ended June 30, 2025, "
    "respectively, and $5 million and $11 million for the three and six months ended June 30, 2024, "
    "respectively."
)
PRICES = (
    "| Prices ($/t) | W/E 03/14/25 | Last Week | Year Ago |\n"
    "| Barley | 180 | 200 | 150 |\n| Oats | 90 | 91 | 99 |"
)
LONG = " ".join(f"The decline at site {chr(65 + n)} works out badly each year." for n in range(26)) * 2


@pytest.mark.parametrize(
    ("page", "right", "wrong"),
    [
        ("Orders fell 2.4%.", "Orders slipped 2%.", "Orders slipped 3%."),
        ("Velden results\nOrders $ 96.0 $ 100.0 $ (4.0) (4) %", "Orders fell 4%.", "Orders rose 4%."),
        ("Orders rose 31%.", "Orders climbed about 30%.", "Orders climbed more than 35%."),
        (FRACTIONS, "The rate's range is 2.5–2.75%.", "The rate's range is 2.25–2.5%."),
        (
            FRACTIONS,
            "The board raised its rate by a quarter point.",
            "The board raised its rate by half a point.",
        ),
        (PER_SHARE, "Net income doubled.", "Net income tripled."),
        (PER_SHARE, "Net income rose about 100%.", "Net income rose about 50%."),
        (
            "Exports were 70 tonnes versus 20 tonnes in 2024 and 50 tonnes in 2023.",
            "Exports more than tripled.",
            "Exports more than quadrupled.",
        ),
        (TO_DATE, "Third-quarter sales grew 2%.", "Third-quarter sales grew 10%."),
        (
            TWO_LENGTHS,
            "Interest expense was $7 million in Q2 2025.",
            "Interest expense was $13 million in Q2 2025.",
        ),
        (
            TWO_LENGTHS,
            "Interest expense was $5 million in Q2 2024.",
            "Interest expense was $5 million in Q2 2025.",
        ),
        (
            "Turnout was 61% and 54% for women and men, respectively.",
            "Turnout among men was 54%.",
            "Turnout among men was 61%.",
        ),
        (
            "Sales rose 3% (7% in constant currencies).",
            "Sales rose 7% in constant currency.",
            "Sales rose 7%.",
        ),
        (
            "Sales were up 40% from a year ago and up 8% sequentially.",
            "Sales rose 40% year on year.",
            "Sales rose 8% year on year.",
        ),
        (
            "Sales fell 5%. Costs fell 10%.",
            "Sales fell 5%, half the 10% fall in costs.",
            "Sales fell 5%, twice the 10% fall in costs.",
        ),
        ("Orders were $107 million, against $100 million.", "Orders +7%.", "Orders -7%."),
        (
            "Orsa expects sales of $40 to $50 million.",
            "The midpoint of its sales outlook is $45 million.",
            "The midpoint of its sales outlook is $48 million.",
        ),
        (
            "The loan was raised by 20 million to 90 million.",
            "The loan rose from $70 million to $90 million.",
            "The loan rose from $60 million to $90 million.",
        ),
        (
            "The plan will cost $1.4 billion to $2.1 billion.",
            "Some $700 million separates the two ends of the plan's cost.",
            "Some $900 million separates the two ends of the plan's cost.",
        ),
        (
            "Yards employed 398 people. Yards employed 398 people in all, and docks 21.",
            "Yards and docks together employed 419 people.",
            "Yards and docks employed more than 700 people.",
        ),
        ("Bottles gave 85% of sales.", "The rest gave 15% of sales.", "The rest gave 25% of sales."),
        (PRICES, "Barley lost 10% on the week.", "Barley lost 10% on the year."),
        (PRICES, "Barley was $150 a year earlier.", "Barley was $200 a year earlier."),
        (
            f"{LONG} We took 1612 soil samples. {LONG}",
            "The decline at each site rests on some 1,600 samples.",
            "The decline at each site rests on some 1,900 samples.",
        ),
        (
            "Sales, € million\n| Region | 2025 |\n| Europe | 412 |\n| LATAM | 95 |",
            "Latin American sales were €95 million in 2025.",
            "European sales were €95 million in 2025.",
        ),
        (
            "€ million\n| | 2024 | 2025 |\n| Operating income | 90 | 80 |\n| Net income | 40 | 50 |",
            "Net income improved to €50 million in 2025.",
            "Operating income improved to €80 million in 2025.",
        ),
    ],
)
def test_an_analysts_wording_passes_and_its_wrong_twin_does_not(page, right, wrong):
    assert check(right, page).objections == []
    assert check(wrong, page).objections


def test_a_row_is_checked_against_columns_that_only_say_how_long_ago():
    columns = ("Grain", "Now", "Week earlier", "Year earlier")
    assert check("Barley | 180 | 200 | 150", PRICES, columns=columns).objections == []
    [objection] = check("Barley | 180 | 200 | 99", PRICES, columns=columns).objections
    assert objection.words == ((21, 23),)


def test_the_pages_own_rounding_is_no_clash():
    [objection] = check("Sales were $7,243 million.", "Sales were $7.2 billion.").objections
    assert not objection.clash


def test_a_clash_names_both_values_and_marks_the_claims_own():
    claim = "Group revenue rose 18%."
    [objection] = check(claim, "Group revenue rose 8%. Service revenue rose 18%.").objections
    assert (objection.reason, objection.clash) == ("The claim says 18%; the passage says 8%.", True)
    assert [claim[start:end] for start, end in objection.words] == ["18%"]
    assert objection.passages[0].text == "Group revenue rose 8%."


def test_a_figure_that_the_page_lacks_is_no_clash():
    result = check("The deal was worth €90 million.", "The deal was approved.")
    assert [objection.clash for objection in result.objections] == [False]
    assert (result.confirmed, result.total) == (0, 1)


@pytest.mark.parametrize(
    ("claimed", "written"),
    [("$1,270 million", "US$1.27bn"), ("more than 2,000", "2,048"), ("about €412m", "€412.3 million")],
)
def test_a_figure_is_confirmed_however_the_page_spells_it(claimed, written):
    result = check(
        f"It had sales of {claimed}.", f"Orlenne had sales of {written}.", lead_in="Orlenne is a dairy."
    )
    assert result.objections == []
    assert [passage.text for passage in result.passages] == [f"Orlenne had sales of {written}."]


def test_a_derived_figure_comes_with_its_workings():
    result = check("Dairy sales rose 25% in 2025.", TABLE)
    assert (result.objections, result.arithmetic) == (
        [],
        "From €240 million to €300 million, it rose by 25%.",
    )


def test_a_claim_that_is_a_row_is_read_with_its_headers():
    columns = ("Division", "Sales 2025 (€bn)")
    assert check("Dairy | 0.3", TABLE, columns=columns).objections == []
    [objection] = check("Dairy | 0.15", TABLE, columns=columns).objections
    assert objection.words == ((8, 12),)


def test_each_figure_may_come_from_another_source():
    result = check("Dairy has 14 plants. Bakery has 9 shops.", "Dairy has 14 plants.", "Bakery has 9 shops.")
    assert (result.objections, [passage.source for passage in result.passages]) == ([], [1, 2])


@pytest.mark.parametrize(("day", "objections"), [(3, 0), (2, 1)])
def test_a_weekday_is_dated_by_the_day_of_publication(day, objections):
    result = check(f"The port shut on {day} March 2026.", "The port shut on Tuesday.", published="2026-03-04")
    assert len(result.objections) == objections


def test_digits_in_names_are_not_figures():
    assert figures_in("The T3 is one of the rivals of the Boeing 737 since COVID-19.") == []


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.decimals(0, 10**12, places=2))
def test_an_amount_is_read_back_as_it_was_written(number):
    [amount] = figures_in(f"It cost ${number:,} in all.")
    assert amount.value == Decimal(number)


PIECES = (
    "0|1|2025|31|,|.|-|%|$|(|)| | |m|Q1|May|half|twenty|rose |from | to | and |respectively|10^|\n|İ|²|total "
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(*[st.lists(st.sampled_from([*PIECES.split("|"), "|"]), max_size=25).map("".join)] * 2)
def test_any_text_gives_marks_that_lie_within_the_claim(claim, document):
    result = check(claim, f"{document}\n{claim[::-1]}")
    assert all(0 <= start < end <= len(claim) for each in result.objections for start, end in each.words)
    assert bool(result.objections) == (result.confirmed < result.total)
