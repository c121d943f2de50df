import re
from dataclasses import replace
from zipfile import ZipFile

import lxml.etree
import pypdf
import pytest

from citewell import open_library
from citewell.citations.claims import split_draft
from citewell.documents.model import Page, ReadResult, SourceState
from citewell.documents.structure import Identity
from citewell.errors import CitewellError
from citewell.export.client_copy import view_of
from citewell.library.store import LibraryStore
from citewell.report.decisions import sample_result
from citewell.report.reports import ReportKind, RunState
from citewell.report.sources import Passage
from citewell.report.verdicts import Status, Verdict

PAGE = Page("Before it. Revenue rose by a third. After it.", (0, 11))
TEXT = (
    "## Profit doubled to 9 million in 2024 [1]\n\nRevenue rose by a third [1]. Costs fell sharply [1]. "
    "So margins will widen [1].\n\n| Year | Profit |\n|---|---|\n| 2023 | 12 million [1] |\n"
)


@pytest.fixture
def memo(home):
    store = LibraryStore(home)
    report_id = store.start("Pumps", ReportKind.AUDIT)
    for number, name in enumerate(["Annual <b> #report", "Merger plan"], 1):
        store.save_reading(
            report_id, number, ReadResult(f"file:///deals/{number}.pdf", name, SourceState.READ, "", PAGE)
        )
    draft = split_draft(TEXT)
    statuses = [Status.CONTRADICTED, Status.SUPPORTED, Status.UNSURE, Status.INFERENCE, Status.UNSUPPORTED]
    verdicts = {
        claim.id: Verdict(status, "A reason.", 0.9, "builtin", (Passage.of(1, PAGE, 11, 35),))
        for claim, status in zip(draft.claims, statuses, strict=True)
    }
    store.save_draft(report_id, draft, verdicts)
    store.finish(report_id, RunState.FINISHED)
    store.close()
    with open_library(home) as library:
        library._app.decisions.decide(report_id, draft.claims[2].id, "holds", "Heard by phone")
        yield library, report_id


def words_in(path):
    if path.suffix == ".pdf":
        return " ".join(" ".join(page.extract_text() for page in pypdf.PdfReader(path).pages).split())
    if path.suffix == ".md":
        return path.read_text("utf-8").replace("\\", "").replace("&lt;", "<")
    with ZipFile(path) as word:
        body, notes = (word.read(f"word/{name}.xml") for name in ("document", "footnotes"))
    assert body.count(b"<w:footnoteReference ") == notes.count(b"<w:footnoteRef/>") == 5
    return "".join(text for part in (body, notes) for text in lxml.etree.fromstring(part).itertext())


@pytest.mark.parametrize("suffix", [".md", ".docx", ".pdf"])
def test_a_clients_copy_has_footnotes_marks_what_is_open_and_keeps_private_work(memo, tmp_path, suffix):
    library, report_id = memo
    library.export(report_id, path := tmp_path / f"memo{suffix}", client=True)
    words = words_in(path)
    marked = re.findall(r"(2024|third|sharply|widen|12 million)\.?[\s\[\]^\d*]*\[not verified\]", words)
    assert marked == ["2024", "widen", "12 million"]
    assert words.count("Annual <b> #report") == 5
    assert words.count("p. 2") == 1
    assert "1 confirmed by the analyst, 3 marked" in words
    assert not re.search(f"phone|deals|Merger|A reason|contradicted|{report_id}", words)


def test_a_file_that_was_only_guessed_for_an_open_claim_is_not_cited(memo):
    library, report_id = memo
    report = library._app.report(report_id)
    claims = tuple(replace(claim, looked_in="2 files") for claim in report.draft.claims)
    report = replace(report, draft=replace(report.draft, claims=claims))
    view = view_of(report, sample_result(0, 0), lambda _: Identity())
    pieces = [piece for each in view.content for piece in getattr(each, "pieces", ())]
    assert sum(bool(piece.footnote) for piece in pieces) == len(claims) - len(report.open_claims) == 2


def test_a_filing_is_named_in_full_once_and_cited_by_its_best_page(memo):
    library, report_id = memo
    report = library._app.report(report_id)
    title = "NORVIK & CSX PUMPS, INC. Form 10-K for 2024"
    both = (Passage.of(1, PAGE, 11, 35), Passage.of(1, PAGE, 0, 5))
    report = replace(
        report,
        sources=tuple(replace(each, title=title) for each in report.sources[:1]),
        verdicts={key: replace(each, passages=both) for key, each in report.verdicts.items()},
    )
    view = view_of(report, sample_result(0, 0), lambda _: Identity(issuer=title[:24], kind="Form 10-K"))
    notes = [
        piece.footnote for each in view.content for piece in getattr(each, "pieces", ()) if piece.footnote
    ]
    assert notes[:2] == [
        "Norvik & CSX Pumps, Inc. Form 10-K for 2024.",
        "Norvik & CSX Pumps, Inc., Form 10-K, p. 2.",
    ]


@pytest.mark.parametrize(
    ("name", "working", "why"), [("a.md", True, "Choose one"), ("a.html", False, "Word, PDF or Markdown")]
)
def test_a_clients_copy_is_no_working_copy_and_no_other_format(memo, tmp_path, name, working, why):
    library, report_id = memo
    with pytest.raises(CitewellError, match=why):
        library.export(report_id, tmp_path / name, client=True, working=working)
    assert not (tmp_path / name).exists()
