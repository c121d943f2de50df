"""Citations by name: "(Roe et al., 2020a; Li, 2019)", and PaperQA's "(Roe2025Pumps pages 3-4)"."""

import re
from collections import defaultdict
from collections.abc import Iterator

from citewell.report.importers.markers import Document, Marker, Target

_BRACKETED = re.compile(r"[(（](?P<inner>[^()（）]{4,600}+)[)）]")
_KEY = re.compile(r"[^\W\d]++\d{4}\w*+ pages \d++-\d++")
_AUTHOR = re.compile(
    r"(?:(?:see|e\.g\.,|cf\.) )?(?P<name>[^\W\d][\w'’-]*+)(?P<others>[^\d;]{0,80}?),? "
    r"(?P<year>\d{4}[a-z]?|n\.d\.)"
    r"(?:, pp?\. ?[\d–-]++)?"
)
_YEAR = re.compile(r"\b(?:(?:1[5-9]|20)\d\d[a-z]?\b|n\.d\.)")
_Index = defaultdict[tuple[str, str], list[Target]]


def read_authors(document: Document) -> Iterator[Marker]:
    index: _Index = defaultdict(list)
    for _, target in document.references.entries:
        name, year = re.match(r"[\w'’-]+", target.title), _YEAR.search(target.title)
        if key := _KEY.search(target.title[:200]):
            index[key[0], ""].append(target)
        elif name and year:
            index[name[0].casefold(), year[0]].append(target)
    last: tuple[Target, ...] = ()
    for found in _BRACKETED.finditer(document.mask if index else ""):
        inner = " ".join(found["inner"].split())
        if re.fullmatch(r"[Ii]bid\.?(?:, pp?\. ?[\d–-]+)?", inner) and last:
            yield Marker(*found.span(), "Authors and years", last)
        elif named := _named(inner, index):
            last = tuple(each[0] if len(each) == 1 else Target() for each in named)
            trouble = "No single entry of the list matches it." if Target() in last else ""
            yield Marker(*found.span(), "Authors and years", last, trouble=trouble)


def _named(inner: str, index: _Index) -> list[list[Target]]:
    """For each work, the entries that match. Nothing, if the brackets may hold only a remark."""
    if _KEY.match(inner) and not _KEY.sub("", inner).replace("and", "").strip(" ,;"):
        return [index.get((key, ""), []) for key in _KEY.findall(inner)]
    works = [_AUTHOR.fullmatch(work.strip()) for work in inner.split(";")]
    named = [index.get((work["name"].casefold(), work["year"]), []) for work in works if work]
    return named if all(works) and (any(named) or "et al" in inner) else []
