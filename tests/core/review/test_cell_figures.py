"""Figures checked against the cells of an invented filing, with no model."""

from datetime import date

import pytest

from citewell.documents.compose import compose
from citewell.documents.markdown import read_markdown
from citewell.documents.structure import Timespan
from citewell.report.drafts import Claim
from citewell.report.sources import Source
from citewell.review.checks.findings import examine
from citewell.review.figures.cells import as_sentence, find_cells
from citewell.review.figures.check import check_figures
from citewell.review.passages.statements import statement_of
from citewell.review.reviewer import Evidence

HEADER = """| | Three months ended June 30, 2025 | Three months ended June 30, 2024 \
| Nine months ended June 30, 2025 | Nine months ended June 30, 2024 |
|---|---|---|---|---|"""
FILING = f"""UNITED STATES SECURITIES AND EXCHANGE COMMISSION

FORM 10-Q

For the quarterly period ended June 30, 2025

Velden Marine Works, Inc.

(Exact name of registrant as specified in its charter)

Our fiscal 2024 ended September 30, 2024.

## Consolidated Statements of Operations

(In millions, except per share amounts)

{HEADER}
| Net sales | $1,250 | $1,000 | $3,420 | $2,910 |
| Gross profit | 500 | 370 | 1,310 | 1,080 |
| Research and development | (84) | (71) | (240) | (205) |
| Operating income (loss) | 150 | (42) | 365 | 118 |
| Net loss | (36) | (90) | (61) | (133) |
| Diluted loss per share | $(0.18) | $(0.45) | $(0.31) | $(0.67) |

## Consolidated Balance Sheets

(In millions)

| | June 30, 2025 | September 30, 2024 |
|---|---|---|
| Inventories | $812 | $764 |
| Total assets | 9,140 | 8,820 |

## Net sales by segment

(In millions)

{HEADER}
| Ferries | $750 | $640 | $2,100 | $1,850 |
| Tugs | 310 | 330 | 905 | 940 |
| Repairs | 190 | 30 | 415 | 120 |

## Ferries

(In millions)

{HEADER}
| Operating income | $117 | $96 | $301 | $262 |
| Backlog | 4,410 | 3,980 | 4,410 | 3,980 |

## Other measures

(In millions)

{HEADER}
| Adjusted operating income | $173 | $12 | $428 | $201 |
"""
PAGE = compose(read_markdown(FILING))


def check(text, page=PAGE, **details):
    claim = Claim("1", text, (1,), **details)
    return check_figures(claim, statement_of(claim), [Evidence(Source(1, "", ""), page)])


@pytest.mark.parametrize(
    "claim",
    [
        "Velden reported revenue of $1.25 billion for the three months ended June 30, 2025.",
        "Revenue was $1,250 million in Q3 FY2025, up 25% from $1,000 million a year earlier.",
        "Velden's fiscal third-quarter R&D spending was $84 million.",
        "Velden had an operating loss of $42 million in the third quarter of fiscal 2024.",
        "The net loss narrowed to $36 million from $90 million.",
        "Velden's diluted loss per share was $0.18 in the quarter.",
        "Total assets were more than $9 billion as of June 30, 2025.",
        "Inventories were $812 million at the end of June.",
        "Ferries and Tugs net sales were $750 million and $310 million, respectively.",
        "Ferries sales were $750 million and operating income was $117 million.",
        "Adjusted operating income was $428 million for the nine months ended June 30, 2025.",
        "Gross margin rose 300 basis points to 40% in the quarter.",
        "Ferries made up 60% of net sales in the quarter.",
        "Ferries and Tugs together had sales of $1,060 million in the quarter.",
        "Ferries sales were $440 million more than Tugs sales in the quarter.",
    ],
)
def test_cells_alone_prove_a_claim_that_says_no_more(claim):
    result = check(claim)
    assert (result.objections, bool(result.proof)) == ([], True)


@pytest.mark.parametrize(
    ("claim", "named"),
    [
        (
            "Revenue was $3,420 million in the third quarter of fiscal 2025.",
            "nine months ended June 30, 2025",
        ),
        ("Revenue was $1,000 million in Q3 FY2025.", "three months ended June 30, 2024"),
        ("Revenue was $1,250 billion in Q3 FY2025.", "scale"),
        ("Revenue was €1,250 million in Q3 FY2025.", "currency"),
        ("Velden had net income of $36 million in Q3 FY2025.", "sign"),
        ("Velden's operating income was $117 million in Q3 FY2025.", "Ferries"),
        ("Velden's operating income was $173 million in Q3 FY2025.", "Adjusted"),
        ("Adjusted operating income was $150 million in Q3 FY2025.", "$173 million"),
        ("Tugs sales were $750 million in Q3 FY2025.", "$310 million"),
        ("Ferries sales were $750 million and operating income was $150 million.", "$117 million"),
        ("Tugs sales rose to $310 million in Q3 FY2025.", "fell"),
        ("Revenue rose 35% in Q3 FY2025.", "25%"),
        ("Ferries and Tugs net sales were $310 million and $750 million, respectively.", "Tugs"),
    ],
)
def test_a_figure_from_another_cell_is_a_clash_whose_reason_says_so(claim, named):
    objection = check(claim).objections[0]
    assert objection.clash
    assert named in objection.reason


@pytest.mark.parametrize(
    "claim",
    [
        "Orsted reported revenue of $1,250 million in Q3 FY2025.",
        "Velden's backlog was $4,410 million in Q3 FY2025.",
        "Velden's software revenue was $1,250 million in Q3 FY2025.",
        "Velden's organic revenue was $1,250 million in Q3 FY2025.",
        "Revenue was $1,250 million in Q2 FY2025.",
        "Revenue was $3,420 million.",
        "Velden expects revenue of $1,250 million in Q3 FY2025.",
    ],
)
def test_a_figure_that_is_there_for_something_else_stops_green_without_a_clash(claim):
    assert [objection.clash for objection in check(claim).objections] == [False]


@pytest.mark.parametrize(
    "claim",
    [
        "Revenue was a record $1,250 million in Q3 FY2025.",
        "Revenue was $1,250 million in Q3 FY2025 because of new orders.",
        "Revenue was $1,250 million in Q3 FY2025, and the chairman resigned.",
        "Velden did not report revenue of $1,250 million in Q3 FY2025.",
        "The board denies that revenue was $1,250 million in Q3 FY2025.",
        "Revenue was $1,250 million in the second quarter of 2025.",  # by the calendar, it was
    ],
)
def test_a_claim_that_says_more_goes_to_the_model_with_its_cell_as_a_sentence(claim):
    result = check(claim)
    assert (result.objections, result.proof) == ([], "")
    assert "Net sales for the three months ended June 30, 2025 was $1,250 million." in result.workings


def test_a_heading_dates_the_claims_under_it():
    assert check("Revenue was $2,910 million.", heading="Nine months ended June 30, 2024").proof
    assert not check("Revenue was $1,250 million.", heading="Nine months ended June 30, 2024").proof


def test_a_row_is_checked_cell_by_cell():
    columns = ("Segment", "Q3 FY2025 sales ($m)", "Q3 FY2024 sales ($m)")
    assert check("Tugs | 310 | 330", columns=columns).proof
    [objection] = check("Tugs | 310 | 640", columns=columns).objections
    assert (objection.clash, objection.words) == (True, ((13, 16),))


def test_a_change_keeps_its_working_and_both_cells():
    result = check("Revenue rose 25% in Q3 FY2025.")
    assert "From $1,000 million to $1,250 million, it rose by 25%." in result.proof
    assert [passage.text for passage in result.passages[:2]] == ["$1,250", "$1,000"]


def test_a_doubtful_cell_binds_every_reviewer():
    page = compose(read_markdown("| | 2025 | 2025 |\n|---|---|---|\n| Revenue | $412 | $398 |"))
    evidence = [Evidence(Source(1, "", ""), page)]
    findings = examine(Claim("1", "Revenue was $412 in 2025.", (1,)), evidence, 150)
    assert ([objection.clash for objection in findings.objections], findings.figures.proof) == ([False], "")


def test_cells_are_found_by_measure_segment_and_period():
    [fact] = find_cells(PAGE, "Tugs revenue", Timespan("", 9, date(2024, 6, 30), 2024))
    assert as_sentence(PAGE, fact) == (
        "Velden Marine Works, Inc.: Tugs, Net sales by segment for the nine months ended June 30, 2024 "
        "was $940 million."
    )
    assert [fact.cell.number for fact in find_cells(PAGE, "turnover")] == [1250, 1000, 3420, 2910]


YARDS = """## Orders

Amounts are stated in GBP thousand.

| Yard | 2023 | 2024 | Order growth 2024 |
|---|---|---|---|
| Oban | | 640 | ▼6.0% |
| Wick | 212 | 230 | n/a |
"""


@pytest.mark.parametrize(
    ("claim", "is_confirmed"),
    [
        ("Oban's orders were GBP 640 thousand in 2024.", True),
        ("Oban's orders were GBP 640 thousand in 2023.", False),
        ("Oban's orders were EUR 640 thousand in 2024.", False),
        ("Oban's orders fell 6.0% in 2024.", True),
        ("Oban's orders rose 6.0% in 2024.", False),
        ("Wick's orders rose 0.0% in 2024.", False),
    ],
)
def test_a_note_an_arrow_and_an_empty_cell_count_with_no_model(claim, is_confirmed):
    assert (not check(claim, compose(read_markdown(YARDS))).objections) is is_confirmed


def test_a_figure_under_a_bare_heading_of_results_is_left_to_a_model():
    page = compose(read_markdown(YARDS.replace("## Orders", "## Results")))
    result = check("Wick's result was GBP 230 thousand in 2024.", page)
    assert (result.objections, result.proof) == ([], "")
    assert check("Wick's revenue was GBP 230 thousand in 2024.", page).objections


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("3Q revs +25% y/y to $1.25bn.", "3Q revs +35% y/y to $1.25bn."),
        ("Tugs 3Q rev c.$310m.", "Tugs 3Q rev c.$750m."),
        ("The bill for boat repairs reached $190 million.", "The bill for Tugs reached $190 million."),
        (
            "Inventories swelled by 6% to $812 million.",
            "Inventories swelled by 9% to $812 million.",
        ),
    ],
)
def test_shorthand_and_loose_words_find_the_cell_but_not_another_row(right, wrong):
    def objections(claim):
        return examine(Claim("1", claim, (1,)), [Evidence(Source(1, "", ""), PAGE)], 150).objections

    assert objections(right) == ()
    assert objections(wrong)


LINES = """Orsa Glass: results for 2025, in $ millions

| | 2025 | 2024 |
|---|---|---|
| Net sales | 5,260 | 5,100 |
| Licence fees | 140 | 130 |
| Total revenue | 5,400 | 5,230 |
| Operating income | 648 | 590 |
| Income before income taxes | 600 | 550 |
| Provision for income taxes | 150 | 121 |
| Net income | 450 | 429 |
| Core net income | 515 | 470 |
| Increase (decrease) in cash | (113) | 64 |

Revenue by region, in $ millions

| | 2025 | 2024 |
|---|---|---|
| Europe: | | |
| Sweden | 2,215 | 2,100 |
| Finland | 1,870 | 1,800 |
| Asia Pacific: | | |
| Japan | 1,315 | 1,330 |
"""


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("Total revenue was $5.4 billion in 2025.", "Total revenue was $5.26 billion in 2025."),
        ("Japan contributed $1,315 million of sales in 2025.", "Orsa had $1,315 million of sales in 2025."),
        ("The effective tax rate was 25% in 2025.", "The effective tax rate was 22% in 2025."),
        (
            "The operating margin was 12.0% of total revenue in 2025.",
            "The operating margin was 11.3% of total revenue in 2025.",
        ),
        (
            "In 2025, GAAP and core net income were $450 million and $515 million, respectively.",
            "In 2025, GAAP and core net income were $515 million and $450 million, respectively.",
        ),
        (
            "Orsa had a decrease in cash of $113 million in 2025.",
            "Orsa had an increase in cash of $113 million in 2025.",
        ),
    ],
)
def test_a_line_is_told_from_its_total_its_parent_and_its_other_basis(right, wrong):
    def objections(claim):
        evidence = [Evidence(Source(1, "", ""), compose(read_markdown(LINES)))]
        return examine(Claim("1", claim, (1,)), evidence, 150).objections

    assert objections(right) == ()
    assert objections(wrong)


def test_another_years_figure_in_loose_words_is_a_clash_beside_the_right_one():
    page = compose(read_markdown(LINES.replace("Licence fees", "Fuel")))
    [objection] = check("Fuel expense was $130 million in 2025.", page).objections
    assert objection.clash
    assert "$140 million" in objection.reason


def test_an_objection_marks_the_figure_as_it_was_written_among_shorthand():
    claim = "3Q op. income c.$150m, revs $999m."
    [objection] = examine(Claim("1", claim, (1,)), [Evidence(Source(1, "", ""), PAGE)], 150).objections
    assert [claim[start:end] for start, end in objection.words] == ["$999m"]


def test_words_that_match_no_cell_are_left_to_the_model_with_the_cell():
    result = check("Total revenue, counting every fee, was $1,250 million in Q3 FY2025.")
    assert (result.objections, result.proof) == ([], "")
    assert "Net sales for the three months ended June 30, 2025 was $1,250 million." in result.workings
