"""Reads Markdown with numbered citations and a list of sources."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from citewell.errors import CitewellError
from citewell.report.citations import MARKER
from citewell.report.drafts import BlockKind, Draft
from citewell.report.importers.entries import read_entry
from citewell.report.importers.source_lists import SourceList, find_source_lists, is_sources_heading, tidy
from citewell.report.sources import Source
from citewell.report.splitting import refuse_if_too_long, split_draft

_LINE = re.compile(r"[^\r\n]*+(?:\r\n|\r|\n)|[^\r\n]++")


@dataclass(frozen=True)
class Imported:
    title: str
    draft: Draft
    sources: tuple[Source, ...]


def read_numbered(text: str) -> Imported:
    """The draft keeps the whole text, but the list of sources gives neither blocks nor claims."""
    refuse_if_too_long(text)
    lines = _LINE.findall(text)
    lists = find_source_lists(lines)
    sources = _sources(lists)
    for found in lists:  # blanked, not cut, so that the claims' ranges hold
        for number in range(found.first, found.last):
            lines[number] = re.sub(r"[^\r\n]", " ", lines[number])
    draft = replace(split_draft("".join(lines)), markdown=text)
    return Imported(_title(draft), draft, sources)


def without_source_list(markdown: str) -> str:
    """Code builds the list from what was fetched, so one that the writer made up is cut."""
    lines = _LINE.findall(markdown)
    cut = {number for found in find_source_lists(lines) for number in range(found.first, found.last)}
    kept = [line for number, line in enumerate(lines) if number not in cut]
    del kept[_start_of_unnumbered_list(kept) :]
    if len(kept) == len(lines):
        return markdown
    while kept and (not kept[-1].strip() or (len(kept) > 1 and not kept[-2].strip() and _is_rule(kept[-1]))):
        kept.pop()
    return "".join(kept).rstrip()


def _is_rule(line: str) -> bool:
    return not line.strip("-*_ \r\n")


def _start_of_unnumbered_list(lines: Sequence[str]) -> int:
    for number in reversed(range(len(lines))):
        line = tidy(lines[number])
        if is_sources_heading(MARKER.sub("", line).rstrip(",. ")):
            return number
        if not _is_rule(line) and not read_entry(line)[0]:
            break
    return len(lines)


def _sources(lists: Sequence[SourceList]) -> tuple[Source, ...]:
    sources: dict[int, Source] = {}
    for source in _listed(lists):
        earlier = sources.setdefault(source.number, source)
        if not earlier.url:
            sources[source.number] = replace(source, title=source.title or earlier.title)
        elif source.url and source.url.rstrip("/") != earlier.url.rstrip("/"):
            raise CitewellError(
                f"Source {source.number} is listed twice, as {earlier.url} and as {source.url}, so its "
                "citations could mean either. Give each source its own number, then try again."
            )
    return tuple(sources[number] for number in sorted(sources))


def _listed(lists: Sequence[SourceList]) -> Iterator[Source]:
    for found in lists:
        counts_itself = all(entry.numbers == (1,) and not entry.bracketed for entry in found.entries)
        for place, entry in enumerate(found.entries, 1):
            for number in (place,) if counts_itself else entry.numbers:
                yield Source(number, entry.address, entry.title)


def _title(draft: Draft) -> str:
    for index, block in enumerate(draft.blocks):
        if block.kind is BlockKind.HEADING and (index == 0 or block.level == 1):
            return " ".join(part.text for part in block.parts)
    return ""
