import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from citewell.report.drafts import Claim
from citewell.report.sources import Page, Source
from citewell.review.figures import missing_figures
from citewell.review.findings import examine
from citewell.review.page_index import index_of
from citewell.review.passages import WORDS
from citewell.review.reviewer import Evidence

PIECES = st.lists(
    st.sampled_from(
        [
            *"|\n .,-#%9²٣İſ龘",
            "[1]",
            "It ",
            "not ",
            "ſix",
            "3,400",
            "1.5",
            " million",
            "revoked",
            "word " * 60,
        ]
    )
).map("".join)


def findings_for(text, page):
    return examine(Claim("c", text), [Evidence(Source(1, "", ""), page)], WORDS)


@pytest.mark.parametrize(
    ("claim", "passage", "missing"),
    [
        ("It has 1,840 staff.", "It has 1840 staff.", []),
        ("It has 840 staff.", "It has 1,840 staff.", ["840"]),
        ("About €412 million.", "EUR 412.3m.", []),
        ("€412.3 million.", "€412 million.", ["412.3 million"]),
        ("€412 billion.", "€412 million.", ["412 billion"]),
        ("€1.2 million.", "€1,200,000.", []),
        ("Up eight per cent in Q3.", "Up 8% in the third quarter.", []),
        ("Twenty-five plants.", "20 plants and 5 shops.", ["Twenty-five"]),
        ("One of the first, in 2024.", "An early maker, in 2025.", ["2024"]),
    ],
)
def test_a_number_must_be_in_the_passage_in_some_form(claim, passage, missing):
    assert [figure.text for figure in missing_figures(claim, passage)] == missing


@pytest.mark.parametrize(
    ("later", "objects"),
    [
        ("The approval was later revoked.", True),
        ("It was cancelled a week later.", True),
        ("In fact the Norvik deal was never approved.", True),
        ("A spokesman denied that any deal exists.", True),
        ("The approval was not revoked.", False),
        ("Norvik cancelled its summer party.", False),
        ("The deal does not include the Lyon plant.", False),
    ],
)
def test_only_a_reversal_of_the_same_matter_objects(later, objects):
    claim = "The Norvik deal was approved."
    assert (findings_for(claim, Page(f"{claim} {later}")).reversal is not None) == objects


def test_a_figure_deep_in_a_long_pdf_is_found_with_its_page_number():
    filler = "Norvik makes pumps for many yards. " * 215 + "\n"
    page = Page(filler * 40 + "Norvik shipped 7,310 pumps.", tuple(range(0, len(filler) * 41, len(filler))))
    findings = findings_for("Norvik delivered 7,310 pumps.", page)
    assert findings.passages[0].start > 300_000
    assert (findings.passages[0].page_number, findings.missing) == (41, ())
    assert len(findings.text.split()) <= WORDS
    assert index_of(page) is findings.excerpts[0].index


def test_a_table_row_is_read_and_shown_with_its_header():
    findings = findings_for("Talmar has 310.", Page("| Company | Staff |\n| Norvik | 9 |\n| Talmar | 310 |"))
    assert findings.text == "Company: Talmar; Staff: 310."
    assert [passage.text for passage in findings.passages] == ["| Talmar | 310 |", "| Company | Staff |"]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(PIECES, PIECES)
def test_any_text_gives_passages_that_are_ranges_of_the_page(claim, text):
    findings = findings_for(claim, Page(text))
    assert all(each.text and each.text == text[each.start : each.end] for each in findings.passages)
    assert all(each.text == claim[each.start : each.end] for each in findings.missing)
    assert not missing_figures(claim, claim)
