from datetime import date
from decimal import Decimal

import pytest

from citewell.documents.own_files import read_file
from citewell.report.reports import ReportStatus
from citewell.report.sources import Source
from citewell.report.verdicts import Status
from citewell.retrieval.filers import Filer, best_first
from citewell.review.reviewer import Evidence
from citewell.runs.research.answers import about, answer
from citewell.runs.research.plan.code_planner import plan_in_code
from citewell.runs.research.rankings import ranking
from world import cited

FILING = """\
UNITED STATES SECURITIES AND EXCHANGE COMMISSION

FORM 10-K

For the fiscal year ended December 31, {year}

{name}

(Exact name of registrant as specified in its charter)

Our stock trades under the symbol "{symbol}". We employed 840 people as of December 31, {year}.

We compete with Orsted.

# Consolidated Statements of Operations

(In millions)

| Year ended December 31, | {year} | {before} | {earlier} |
|---|---|---|---|
| Net sales | ${sales} | $2,000 | $1,500 |
| Cost of sales | 1,500 | 1,300 | 1,000 |
| Research and development | 310 | 290 | 240 |
| Operating income | 480 | 300 | 210 |
| Net income (loss) | (73) | 120 | 90 |

# Consolidated Balance Sheets

(In millions)

| | December 31, {year} | December 31, {before} |
|---|---|---|
| Total current assets | $900 | $700 |
| Total current liabilities | 600 | 650 |

# Consolidated Statements of Cash Flows

(In millions)

| Year ended December 31, | {year} | {before} |
|---|---|---|
| Net cash provided by operating activities | $515 | $410 |
| Purchases of property, plant and equipment (PP&E) | (155) | (140) |

# Segment information

Net sales by segment were as follows (in millions):

| Year ended December 31, | {year} | {before} |
|---|---|---|
| Marine | $1,300 | $1,250 |
| Mining | 700 | 300 |
| Dairy | 400 | 450 |
"""


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "filings"
    folder.mkdir()
    for name, symbol, year, sales in [
        ("Norvik Pumps, Inc.", "NVKP", 2024, "2,400"),
        ("Norvik Pumps, Inc.", "NVKP", 2021, "1,111"),
        ("Talmar Foods Corporation", "TLM", 2024, "7,700"),
        ("4M Company", "MMMM", 2024, "5,150"),
    ]:
        text = FILING.format(
            name=name, symbol=symbol, year=year, before=year - 1, earlier=year - 2, sales=sales
        )
        (folder / f"{symbol}-{year}.md").write_text(text)
    return folder


@pytest.fixture
def filings(folder):
    readings = map(read_file, sorted(folder.iterdir()))
    return [Evidence(Source(at, each.url, each.title), each.page) for at, each in enumerate(readings, 1)]


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("What was Norvik's revenue in 2024?", "$2,400 million"),
        ("What was Norvik's revenue in 2021?", "$1,111 million"),
        ("What were Talmar Foods' sales in 2024?", "$7,700 million"),
        ("What were 4M's sales in 2024?", "$5,150 million"),
        ("NVKP revenue in the latest year", "$2,400 million"),
        ("How much cash did Norvik's operations bring in during 2024?", "$515 million"),
        ("How many dollars of revenue did Norvik make in 2024?", "$2,400 million"),
        ("Did Norvik make more revenue in 2024 than in 2023?", "20.0%"),
        ("Norvik op margin", "20%"),
        ("Norvik revenue growth y/y", "20.0%"),
        ("Norvik net income, latest FY", "-$73 million"),
        ("Norvik total current assets at the most recent balance sheet date", "$900 million"),
        ("What was Norvik's gross margin in 2024?", "37.5%"),
        (
            "What is the FY2024 capex (in USD millions) for Norvik? Use the cash flow statement.",
            "$155 million",
        ),
        ("How much did Norvik spend on R&D in 2023?", "$290 million"),
        ("What was Norvik's net income in 2024?", "-$73 million"),
        ("How much did Norvik's sales grow in 2024?", "20.0%"),
        ("What was Norvik's operating margin in 2024?", "20%"),
        ("What was Norvik's average R&D from 2022 to 2024?", "$280 million"),
        ("What were Norvik's combined sales for 2023 and 2024?", "$4,400 million"),
        ("What was Norvik's current ratio in 2024?", "1.5 times"),
        ("What was Norvik's free cash flow in 2024?", "$360 million"),
        ("How many people did Norvik employ in 2024?", "840"),
    ],
)
def test_the_figure_is_that_of_the_company_and_period_asked_for(filings, question, value):
    assert answer(question, filings).value == value


@pytest.mark.parametrize(
    "question",
    [
        "What was Norvik's revenue in 2026?",
        "What was Norvik's revenue in the second quarter of 2024?",
        "What was Norvik's revenue in Chile in 2024?",
        "What was Norvik Shipping's revenue in 2024?",
        "What was Norvik's adjusted operating income in 2024?",
        "What was the revenue in 2024?",
        "How many people did Norvik employ in 2023?",
        "Why did Norvik's sales grow in 2024?",
    ],
)
def test_no_other_figure_stands_in_for_a_missing_one(filings, question):
    assert answer(question, filings) is None


@pytest.mark.parametrize(
    ("question", "order"),
    [
        ("Which of Norvik's segments had the highest net sales in 2024?", ["Marine", "Mining", "Dairy"]),
        ("What was Norvik's smallest segment in 2024?", ["Dairy", "Mining", "Marine"]),
        ("Which Norvik segment grew the fastest in 2024?", ["Mining", "Marine", "Dairy"]),
        ("In which segment did Norvik's sales fall the most in 2024?", ["Dairy", "Marine", "Mining"]),
        ("Which of Norvik's segments had the highest operating income in 2024?", []),
        ("Which of Norvik's regions had the highest net sales in 2024?", []),
        ("Which of Norvik's segments has the most satisfied customers?", []),
        ("What were the net sales of Norvik's Marine segment in 2024?", []),
        ("Which of Talmar's segments had the highest net sales in 2024?", []),  # its parts do not add up
    ],
)
def test_a_ranking_gives_every_part_in_order_or_nothing(filings, question, order):
    found = ranking(question, filings)
    sentences = (found.sentence, *found.working) if found else ()
    assert [name for each in sentences for name in ("Marine", "Mining", "Dairy") if name in each] == order


def test_a_question_on_a_trend_gets_the_change(filings):
    assert answer("Did Norvik's operating margin improve in 2024?", filings).value == "5 percentage points"


def test_an_answer_has_its_number_its_cell_and_its_working(filings):
    found = answer("What was Talmar's current ratio in 2024?", filings)
    assert (found.number, found.sources, found.passages[0].text) == (Decimal("1.5"), (4,), "$900")
    assert [each.split(" of ")[1][:12] for each in found.working] == ["$900 million", "$600 million"]
    assert [about("Talmar", each) for each in filings] == [False, False, False, True]


@pytest.mark.parametrize(
    ("name", "text", "is_named"),
    [
        ("Johnson & Johnson", "JnJ's sales", True),
        ("Johnson & Johnson", "sales of J&J", True),
        ("Johnson & Johnson", "Johnson Controls' sales", False),
        ("American Express", "AMEX sales", True),
        ("American Express", "American sales", False),
        ("Foot Locker", "Footlocker's sales", True),
        ("PepsiCo", "Pepsi's sales", True),
        ("Target", "What is Acme's target?", False),
    ],
)
def test_a_company_is_known_by_its_short_names(name, text, is_named):
    assert bool(Filer(name, "", "Form 10-K", 2024, 4, "").mentions(text)) is is_named


def test_filings_are_picked_by_kind_and_period():
    filers = {
        "year": Filer("Acme", "", "Form 10-K", 2023, 4, ""),
        "quarter": Filer("Acme", "", "Form 10-Q", 2024, 2, ""),
        "event": Filer("Acme", "", "Form 8-K", None, None, "2023-08-30"),
    }
    assert best_first("Acme in FY2023", filers) == ["year"]
    assert best_first("Acme in Q2 2024", filers) == ["quarter"]
    assert best_first("Acme as of August 30, 2023", filers) == ["event"]
    assert best_first("Acme", filers)[0] == "quarter"


@pytest.mark.parametrize(
    ("question", "count"),
    [
        ("What were Norvik's revenue and net income in 2024?", 2),
        ("What were Norvik's and Talmar's sales in 2024?", 2),
        ("What was Norvik's research and development expense in 2024?", 1),
        ("What were Norvik's cash and cash equivalents in 2024?", 1),
    ],
)
def test_a_question_for_several_figures_is_split(question, count):
    assert len(plan_in_code(question, date(2025, 1, 1)).sub_questions) == count


@pytest.mark.parametrize("writer", ["quotes", "compatible"])
def test_the_answer_is_the_first_claim_with_either_writer(world, folder, writer):
    world.configure("writer", provider=writer)
    world.configure("reviewer", provider="builtin", url="")
    world.draft = f"# Norvik\n\n{cited('We employed 840 people as of December 31, 2024.')}"
    report = world.research("What was Norvik's capex in 2024?", docs=[folder], web=False, depth="brief")
    first = report.draft.claims[0]
    assert first.text == "Norvik Pumps reported capex of $155 million for 2024."
    assert report.verdict(first).status is Status.SUPPORTED
    assert [each.url.rpartition("/")[2] for each in report.sources] == ["NVKP-2024.md"]
    assert [each.answered for each in report.coverage] == [True]


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("What were Velkor's net sales in 2024?", "No source is about Velkor."),
        ("What were Orsted's net sales in 2024?", "No source is about Orsted."),
        ("What were Norvik's net sales in 2026?", "go up to 2024, not 2026."),
        ("What drove Norvik's net sales in 2026?", "go up to 2024, not 2026."),
        ("What were Norvik's net sales in Chile in 2024?", "No line or sentence was found"),
    ],
)
def test_a_missing_answer_is_said_and_not_approved_even_by_a_lenient_reviewer(world, folder, question, said):
    world.configure("writer", provider="quotes")
    report = world.research(question, docs=[folder], web=False, depth="brief")
    assert report.status is not ReportStatus.APPROVED
    assert said in " ".join([report.failure, *(each.reason for each in report.coverage)])
