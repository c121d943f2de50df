"""How a proposed source and a proposed wording read."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from citewell.report.proposals import Fix, Support
from citewell.report.sources import Source
from citewell.report.verdicts import Status, Verdict
from citewell_desktop.display.documents import Pen, style
from citewell_desktop.display.statuses import ink, named
from citewell_desktop.display.theme import reading_font
from citewell_desktop.display.wording import address, dotted, one_line, source_title

_PASSAGES_SHOWN = 2


def write_support(pen: Pen, support: Support) -> None:
    _write_verdict(pen, support.verdict, [support.source], above=0)
    origin = "fetched just now" if support.reading else f"source {support.source.number} of this report"
    pen.paragraph(10)
    pen.write(dotted(one_line(address(support.source), 200), origin), style("muted"))


def write_fix(pen: Pen, fix: Fix) -> None:
    """Words are struck out or underlined, with no hue: colour belongs to verdicts."""
    before, after = fix.before.split(), fix.after.split()
    changes = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    plain, gone, new = (
        style(font=reading_font()),
        style("muted", font=reading_font()),
        style(font=reading_font(), bold=True),
    )
    gone.setFontStrikeOut(True)
    new.setFontUnderline(True)
    versions = (
        ("Now", gone, [(kind, before[start:end]) for kind, start, end, _, _ in changes]),
        ("Proposed", new, [(kind, after[start:end]) for kind, _, _, start, end in changes]),
    )
    for place, (name, changed, pieces) in enumerate(versions):
        pen.paragraph(12 if place else 0)
        pen.write(name, style("muted"))
        pen.paragraph(2, leading=3)
        for kind, words in pieces:
            if words:
                pen.write(" ".join(words), plain if kind == "equal" else changed)
                pen.write(" ", plain)
    for verdict in fix.verdicts:
        _write_verdict(pen, verdict, fix.sources, above=18)


def _write_verdict(pen: Pen, verdict: Verdict, sources: Sequence[Source], above: int) -> None:
    pen.paragraph(above)
    pen.write(named(verdict.status), style(ink(verdict.status), bold=True))
    score = (
        "" if verdict.score is None or verdict.status is Status.CONTRADICTED else f"score {verdict.score:.2f}"
    )
    pen.write(f"  {dotted(score, verdict.reason)}", style("muted"))
    titles = {source.number: source_title(source) for source in sources}
    last = None
    for passage in verdict.passages[:_PASSAGES_SHOWN]:
        if (place := (passage.source, passage.page_number)) != last:
            pen.paragraph(10)
            page = f", page {passage.page_number}" if passage.page_number else ""
            pen.write(titles[passage.source] + page, style(bold=True))
            last = place
        pen.paragraph(6, left=14, leading=3)
        pen.write(" ".join(passage.text.split()), style(font=reading_font()))
