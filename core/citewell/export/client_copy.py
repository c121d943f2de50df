"""Lays a report out for a client: its text with footnotes, a mark on each open claim, and a closing line."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from citewell.documents.structure import Identity
from citewell.export import layout, wording
from citewell.export.view import Checked, Line, Paragraph, StyledText, View, ViewTable
from citewell.report.decisions import SampleResult
from citewell.report.drafts import BlockKind
from citewell.report.grids import GridCell
from citewell.report.reports import Report, RunState
from citewell.report.sources import Source
from citewell.report.verdicts import Status
from citewell.text.strings import one_line

_SPOKEN = re.compile(r"(?=.*[AEIOUY])[A-Z.-]{4,},?|(?:[^AEIOU\W][AEIOU][A-Z]|THE|AND|OF|INC|CO|LTD)\.?,?")
NOT_VERIFIED = StyledText(" [not verified]", italic=True, small=True)


def view_of(report: Report, sample: SampleResult, identity: Callable[[str], Identity]) -> View:
    """`identity` says what the saved page with a given hash states about itself."""
    claims = layout.checked_claims(report)
    stated = {each.number: identity(each.sha256) if each.sha256 else Identity() for each in report.sources}
    names = {each.number: _name(each, stated[each.number]) for each in report.sources}
    short_names = _short_names(stated)
    addresses = {each.number: wording.link(each.url) for each in report.sources}

    def tags(checked: Checked) -> list[StyledText]:
        if checked.claim.citation_found and report.is_open(checked.claim):
            return [NOT_VERIFIED]  # the file was only the likeliest, and does not back it
        cited = []
        for number, pages in _pages(report, checked).items():
            place = f"{'pp.' if len(pages) > 1 else 'p.'} {', '.join(map(str, pages))}" if pages else ""
            address = addresses.pop(number, "")  # only where the source is first cited
            cited.append(", ".join(filter(None, [names.get(number, "Source not given"), place, address])))
            if number in short_names:
                names[number] = short_names[number]
        note = [StyledText("", footnote="; ".join(cited).rstrip(".") + ".")] if cited else []
        return [*note, NOT_VERIFIED] if report.is_open(checked.claim) else note

    def cell(each: GridCell) -> Line:
        standing = report.standing(each)
        if not each.claim or not standing.text:
            return (StyledText(standing.words, italic=True),)
        marks = tags(claims[each.claim.id])
        # A supported claim may still not answer its cell.
        is_doubted = standing.status is not Status.SUPPORTED and not report.decision(each.claim)
        doubt = [NOT_VERIFIED] if is_doubted and NOT_VERIFIED not in marks else []
        return (StyledText(standing.text), *marks, *doubt)

    title, blocks = one_line(report.title), layout.text_blocks(report)
    content: list[Paragraph | ViewTable] = [Paragraph("title", (StyledText(title),))]
    if report.grid:
        content.append(layout.grid_table(report, cell))
    body = list(layout.body(blocks, claims, tags))
    if blocks and blocks[0].kind is BlockKind.HEADING and isinstance(body[0], Paragraph):
        # The text's own title may be a claim, which must not stand above it again without its mark.
        heading = one_line(" ".join(part.text for part in blocks[0].parts))
        if not report.grid and (heading == title or (blocks[0].level == 1 and not report.renamed)):
            content[0] = Paragraph("title", _unwashed(body[0].pieces))
            del body[0]
    closing = Paragraph("text", (StyledText(" ".join(_closing(report, sample)), italic=True, small=True),))
    return View(report, title, tuple(claims.values()), (*content, *map(_plain, body), closing), "", True)


def _plain(each: Paragraph | ViewTable) -> Paragraph | ViewTable:
    if isinstance(each, ViewTable):
        return ViewTable(tuple(tuple(map(_unwashed, row)) for row in each.rows))
    return replace(each, pieces=_unwashed(each.pieces))


def _unwashed(line: Line) -> Line:
    return tuple(replace(piece, wash="") for piece in line)


def _name(source: Source, identity: Identity) -> str:
    """Its title, unless that is a file's name or omits the issuer, and the document states better."""
    title = "" if source.title == source.url else one_line(source.title)
    name = title or wording.address(source) or "Source not given"
    issuer = identity.issuer.casefold().split()
    if not issuer or not identity.kind or issuer[0] in title.casefold().split():
        return name.replace(identity.issuer, _issuer(identity))
    # The name tells one of an issuer's undated filings from the next.
    return one_line(f"{_issuer(identity)}, {identity.kind}, {identity.published or source.published or name}")


def _short_names(stated: Mapping[int, Identity]) -> dict[int, str]:
    """For a later footnote on the same document, unless another is of the same issuer and kind."""
    names = {
        number: one_line(f"{_issuer(each)}, {each.kind}")
        for number, each in stated.items()
        if each.issuer and each.kind
    }
    uses = Counter(name.casefold() for name in names.values())
    return {number: name for number, name in names.items() if uses[name.casefold()] == 1}


def _issuer(identity: Identity) -> str:
    """A filing's cover shouts the name. Initials, as in "CSX" or "AT&T", stay."""
    words = identity.issuer.split(" ")
    if not identity.issuer.isupper() or len(words) < 2:
        return identity.issuer
    return " ".join(word.title() if _SPOKEN.fullmatch(word) else word for word in words)


def _pages(report: Report, checked: Checked) -> dict[int, list[int]]:
    """By source. A page is named only if it backs the claim best, so never for an open one."""
    passages = () if report.is_open(checked.claim) else report.attached(checked.claim)
    if checked.verdict.status is Status.SUPPORTED and not checked.marked_wrong:
        passages += tuple({each.source: each for each in reversed(checked.verdict.passages)}.values())
    return {
        number: sorted({each.page_number for each in passages if each.source == number and each.page_number})
        for number in (*checked.sources, *(each.source for each in passages))
    }


def _closing(report: Report, sample: SampleResult) -> Iterator[str]:
    summary = report.summary
    supported = summary.claim_count - summary.open_count - summary.held
    found = [f"{supported:,} supported by the sources on Citewell’s automated review"]
    found += [f"{summary.held:,} confirmed by the analyst"] if summary.held else []
    found += [f"{summary.open_count:,} marked “not verified”"] if summary.open_count else []
    yield f"Of {summary.claim_count:,} claim{'s' * (summary.claim_count != 1)}: {', '.join(found)}."
    if report.state is not RunState.FINISHED:
        yield "The work was not finished."
    if summary.gap_count:
        yield f"Questions or steps left open: {summary.gap_count:,}."
    if sample.checked:
        yield f"In a sample of {sample.checked:,} supported claims, the analyst found {sample.wrong:,} wrong."
    else:
        yield "No sample was checked by hand."
    if signed := report.signed_off:
        yield f"Signed off by {signed.by or wording.ANALYST} on {signed.at:%Y-%m-%d}."
