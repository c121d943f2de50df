"""Words that a claim may not leave out, and frames that it may not be lifted from."""

from dataclasses import replace

import pytest

from citewell.documents.compose import compose
from citewell.documents.model import ReadResult, SourceState
from citewell.documents.plain_text import read_text
from citewell.report.drafts import Claim
from citewell.report.sources import Source
from citewell.report.verdicts import Status, Verdict
from citewell.review.checks.findings import examine
from citewell.review.passages.excerpts import WORDS
from citewell.review.passages.statements import statement_of
from citewell.review.reviewer import Evidence

OPENING = "Orsa Glass makes bottles at two sites. It was founded in 1974.\n\n"
CLOSES = "The Visby furnace closes in the spring."
CALL = (
    "Operator: Welcome to the call with Ida Berg and Jon Aske.\n\nIda Berg: Hello. Orders were steady.\n\n"
    "Jon Aske: Freight costs eased during the autumn.\n\nIda Berg: That is all from us."
)


def findings(claim, text):
    return examine(Claim("c", claim), [Evidence(Source(1, "", ""), compose(read_text(text)))], WORDS)


def reasons(claim, text):
    objections = findings(claim, text).objections
    return " ".join(each.reason for each in objections if each.route in ("qualifier", "hearsay"))


@pytest.fixture
def verdict_on(builtin, judge):
    def judged(claim, text):
        page = compose(read_text(OPENING + text))
        return judge(builtin, claim, ReadResult("https://a.test/", "", SourceState.READ, page=page))

    return judged


@pytest.mark.parametrize(
    ("page", "cut", "kept"),
    [
        ("The tax may deter buyers.", "The tax deters buyers.", "The tax could deter buyers."),
        ("The tax could deter buyers.", "The tax will deter buyers.", "The tax risks deterring buyers."),
        ("Orsa plans to build a kiln.", "Orsa builds a kiln.", "Orsa intends to build a kiln."),
        ("In mice, the drug shrank tumours.", "The drug shrank tumours.", "The drug shrank tumours in mice."),
        ("Some brewers cut orders.", "Brewers cut orders.", "Several brewers cut orders."),
        (
            "There were no heat-related deaths.",
            "There were no deaths.",
            "There were no deaths related to heat.",
        ),
        (
            "The bottle is reusable only after washing.",
            "The bottle is reusable.",
            "The bottle is reusable once washed.",
        ),
    ],
)
def test_a_dropped_hedge_or_limit_is_not_green_and_a_kept_one_is(verdict_on, page, cut, kept):
    assert (verdict_on(cut, page).status, verdict_on(kept, page).status) == (Status.UNSURE, Status.SUPPORTED)


@pytest.mark.parametrize(
    ("page", "cut", "kept", "left_out"),
    [
        ("Sales rose 3% (7% in constant currency).", "Sales rose 7%.", "Sales rose 3%.", "constant currency"),
        (
            "Adjusted profit was €9 million.",
            "Profit was €9 million.",
            "Underlying profit was €9 million.",
            "Adjusted",
        ),
        (
            "Jars segment\n\nThe margin was 14%.",
            "Orsa's margin was 14%.",
            "The margin on jars was 14%.",
            "Jars segment",
        ),
        (
            "Orders for the first nine months rose 8%.",
            "Orders rose 8% in the quarter.",
            "Orders rose 8% over nine months.",
            "nine months",
        ),
    ],
)
def test_a_dropped_qualifier_is_named_and_a_kept_one_passes(page, cut, kept, left_out):
    assert left_out in reasons(cut, OPENING + page)
    assert reasons(kept, OPENING + page) == ""


@pytest.mark.parametrize(
    "frame",
    [
        "These stories are false:\n\n- Wages are late.\n- {}",
        "## Worst-case scenario\n\nDemand halves. {}",
        "Our goals for next year:\n\n- {}",
        "The loan falls due if either of these happens:\n\n1. Sales halve.\n2. {}",
        "Picture a long recession. Orders dry up. {}",
        "Critics claim: “Orsa is finished. {} Nobody will miss it.”",
        "{} That is what the local paper printed.",
        "Myth: {}",
        "Seen on a poster in town.\n\n“{} Act now.”",
        "- Wages are late.\n- {}\n- Orders are down.\n\nNone stands up to the facts.",
        "{} Where will I work?\n\nThere is no such plan.",
        "What follows is not a forecast.\n\nDemand halves. {}",
        "## Orsa in 2040\n\n- {}",
        "The valuation rests on two assumptions. Wages hold. {}",
        "The plaintiffs tell another story. {} Staff were never told.",
        "{} Staff lose their jobs. None of this is true.",
        "Fact or fiction? {}",
        "| Statement | Rating |\n| {} | False |",
    ],
)
def test_a_sentence_lifted_from_under_its_frame_is_not_green(verdict_on, frame):
    verdict = verdict_on(CLOSES, frame.format(CLOSES))
    assert verdict.status is Status.UNSURE
    assert "as its own fact" in verdict.reason or "The page gives this only as" in verdict.reason


def test_a_frame_in_unusual_words_is_shown_beside_the_sentence(verdict_on):
    frame = "A rival's salesmen have been telling our customers a tale."
    verdict = verdict_on(CLOSES, f"{frame} {CLOSES} They should know better.")
    assert (verdict.status, verdict.route, verdict.passages[0].text) == (Status.UNSURE, "model", CLOSES)
    assert any(frame in each.text for each in verdict.passages)


@pytest.mark.parametrize(
    "frame",
    [
        "The board has decided the following:\n\n- {}",
        "## Operations\n\n{}",
        "Its director said: “Demand is weak. {}”",
        "## Myths\n\nWages are late. In fact they are on time.\n\n## Sites\n\n{}",
    ],
)
def test_a_plain_setting_is_no_frame(verdict_on, frame):
    assert verdict_on(CLOSES, frame.format(CLOSES)).status is Status.SUPPORTED


def test_the_named_speaker_must_have_said_it():
    assert "spoken by Jon Aske" in reasons("Ida Berg said that freight costs eased in the autumn.", CALL)
    assert reasons("Jon Aske said that freight costs eased in the autumn.", CALL) == ""


def test_a_passage_comes_with_its_heading_lead_in_and_speaker():
    page = f"{OPENING}## Sites\n\nTwo changes were agreed:\n\n- Wages rise.\n- {CLOSES}"
    assert f"Sites. Two changes were agreed: {CLOSES}" in findings("The furnace will shut.", page).text
    assert "Jon Aske said: Freight costs" in findings("Freight got cheaper.", CALL).text


def test_a_far_sentence_completes_the_passage():
    filler = " ".join(f"Line {number} is about the weather." for number in range(60))
    page = f"Orsa bought the Visby furnace.\n\n{filler}\n\nThe Visby furnace cost €4 million."
    text = findings("Orsa bought the Visby furnace for €4 million.", page).text
    assert "Orsa bought" in text
    assert "cost €4 million" in text
    assert "Line 30" not in text


def test_it_is_the_firm_and_not_the_measure_before_it():
    paid = Claim("c", "It paid €2 million in dividends.", lead_in="Operating cash flow rose sharply.")
    assert statement_of(paid) == paid.text
    assert statement_of(replace(paid, text="It was €9 million.")) == "Operating cash flow was €9 million."


def test_a_correction_at_the_foot_takes_back_the_figure_above():
    claim = "The Visby site ships 900 crates a day."
    page = f"{claim}\n\n{OPENING}Correction: the daily total was wrong. The site ships 90."
    assert "reversal" in [each.route for each in findings(claim, page).objections]


def test_a_clash_is_explained_without_a_dropped_qualifier():
    found = findings(
        "Profit was €9 million and sales were €70 million.",
        "Adjusted profit was €9 million and sales were €80 million.",
    )
    assert "qualifier" in [each.route for each in found.objections]
    verdict = found.gated(Verdict(Status.UNSURE, "A close call."))
    assert verdict.status is Status.CONTRADICTED
    assert "€80 million" in verdict.reason
    assert "leaves out" not in verdict.reason
