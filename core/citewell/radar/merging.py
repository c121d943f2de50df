"""Which items tell one story: by address, then by content, then by meaning."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

from citewell.radar.feeds import Entry
from citewell.radar.headlines import LONGEST, Headline, bare_title
from citewell.radar.same_story import LEAST_SIMILARITY, are_two_editions, difference, is_alike
from citewell.report.words import STOP_WORDS, WORD
from citewell.sources.addresses import identity
from citewell.sources.links import unwrapped

if TYPE_CHECKING:
    from numpy import float32
    from numpy.typing import NDArray

WINDOW = timedelta(days=4)  # items further apart are one story only by address or content

_SAME_DAY = timedelta(hours=12)
_MOST_COMPARED = 8  # of each kind of candidate, so that a flood of like items stays cheap
_ROWS_AT_ONCE = 256
_TELLING_TEXT = 80  # characters of a summary that no two stories have in common by chance
_LEAST_WITHIN_STORY = 0.4

_ARXIV = re.compile(
    r"//(?:export\.)?arxiv\.org/(?:abs|pdf|html)/(\d{4}\.\d{4,5}|[a-z.-]+/\d{7})(?:v\d+)?(?:\.pdf)?\?", re.I
)
_REFERRAL = re.compile(r"(?:ref|ref_src|source|cmp|ocid|smid|at_\w+|amp|rss)=.*", re.I)
_OTHER_FORM = re.compile(r"^//(?:m|amp|mobile)\.(?=[^/]+\.)|/(?:amp|index\.html?)$")
_WORK = re.compile(r"//(arxiv\.org)/abs/[^?]+|//(github\.com)/[^/?]+/[^/?]+")


@dataclass(frozen=True, eq=False)
class Arrival:
    feed_id: int
    entry: Entry
    dated: datetime
    vector: "NDArray[float32] | None" = None


@dataclass(frozen=True, eq=False)
class Lead:
    """A stored item, through which an arrival may join its story."""

    story_id: int
    feed_id: int
    entry: Entry
    dated: datetime
    vector: "NDArray[float32] | None" = None


def story_key(url: str) -> str:
    """Equal for the addresses of one page, and for all versions and formats of a paper on arXiv."""
    key = identity(unwrapped(url.strip()))
    if paper := _ARXIV.match(key):
        return f"//arxiv.org/abs/{paper[1].lower()}?#"
    if not key.startswith("//"):
        return key
    page, _, rest = key.partition("?")
    query, _, route = rest.partition("#")
    page = _OTHER_FORM.sub(lambda form: "//" if form.start() == 0 else "", page)
    query = "&".join(field for field in query.split("&") if not _REFERRAL.fullmatch(field))
    return f"{page.lower() if page.startswith('//github.com/') else page}?{query}#{route}"


def embedded_text(entry: Entry) -> str:
    """A long summary would drown the title, which is all that some items have."""
    return f"{bare_title(entry.title)}\n{entry.text[:LONGEST]}".strip()


def merge(arrivals: Sequence[Arrival], known: Sequence[Lead]) -> list[int]:
    """For each arrival, the id of a known story, or a negative number shared by one new story's arrivals."""
    if not arrivals:
        return []
    items = [_Item(lead, lead.story_id) for lead in known] + [_Item(arrival, 0) for arrival in arrivals]
    stories = _Stories(items)
    for item in items[: len(known)]:
        stories.add(item)
    for place, nearest in enumerate(_nearest(items, len(known)), len(known)):
        item = items[place]
        match = stories.match(item, nearest)
        item.story_id = match.story_id if match else len(known) - place - 1
        stories.add(item)
    return [item.story_id for item in items[len(known) :]]


class _Item:
    def __init__(self, given: Arrival | Lead, story_id: int) -> None:
        self.story_id = story_id
        self.feed_id, self.entry, self.dated, self.vector = (
            given.feed_id,
            given.entry,
            given.dated,
            given.vector,
        )
        self.key = story_key(self.entry.url)
        self.fragment = self.entry.url.partition("#")[2]
        self.headline = Headline(self.entry)

    @cached_property
    def is_submitted(self) -> bool:
        """Whether it points to another site's page, as on Hacker News, so that its feed is not its outlet."""
        return bool(self.entry.discussion) and _site(story_key(self.entry.discussion)) != _site(self.key)

    @property
    def is_home_page(self) -> bool:
        return self.key == f"//{_site(self.key)}?#"

    @cached_property
    def title_keys(self) -> list[int]:
        """Two titles share one if they are the same but for a word."""
        words = frozenset(WORD.findall(bare_title(self.entry.title).casefold())) - STOP_WORDS
        return [hash(words), *(hash(words - {word}) for word in sorted(words) if len(words) > 2)]

    def apart(self, other: "_Item") -> timedelta:
        return abs(self.dated - other.dated)

    def has_outlet_of(self, other: "_Item") -> bool:
        return self.feed_id == other.feed_id and not (self.is_submitted and other.is_submitted)

    def similarity(self, other: "_Item") -> float | None:
        return None if self.vector is None or other.vector is None else float(self.vector @ other.vector)


class _Stories:
    def __init__(self, everything: Sequence[_Item]) -> None:
        self._members: defaultdict[int, list[_Item]] = defaultdict(list)
        self._by_key: defaultdict[str, list[_Item]] = defaultdict(list)
        self._by_hash: defaultdict[str, list[_Item]] = defaultdict(list)
        self._by_title: defaultdict[int, list[_Item]] = defaultdict(list)
        self._reused = _reused_links(everything)

    def add(self, item: _Item) -> None:
        self._members[item.story_id].append(item)
        self._by_hash[item.entry.content_hash].append(item)
        if item.key:
            self._by_key[self._address(item)].append(item)
        for key in item.title_keys:
            self._by_title[key].append(item)

    def match(self, item: _Item, nearest: Sequence[_Item]) -> _Item | None:
        at_address = _latest(self._by_key[self._address(item)])
        same_text = _latest(self._by_hash[item.entry.content_hash])
        titled = _latest(
            [other for key in item.title_keys[::-1] for other in _latest(self._by_title[key])[::-1]]
        )
        matches = chain(
            (other for other in at_address if self._is_same_page(item, other)),
            (other for other in same_text if self._is_same_text(item, other)),
            (other for other in dict.fromkeys([*nearest, *titled]) if self._means_the_same(item, other)),
        )
        return next(matches, None)

    def _address(self, item: _Item) -> str:
        return item.key + item.fragment if item.key in self._reused else item.key

    def _is_same_page(self, item: _Item, other: _Item) -> bool:
        if item.key.startswith("//arxiv.org/abs/"):
            return True
        if item.key in self._reused and not item.fragment:
            return False
        if item.is_home_page and item.has_outlet_of(other):
            return False
        if item.apart(other) > WINDOW and item.is_home_page:
            return False
        if item.apart(other) > WINDOW or _are_two_sections(item, other) or item.has_outlet_of(other):
            return not are_two_editions(item.headline, other.headline)
        return True

    def _is_same_text(self, item: _Item, other: _Item) -> bool:
        if self._are_kept_apart(item, other):
            return False
        if len(item.entry.text) >= _TELLING_TEXT:
            return True
        return item.apart(other) <= WINDOW and not item.headline.is_stock

    def _means_the_same(self, item: _Item, other: _Item) -> bool:
        if item.apart(other) > WINDOW or self._are_kept_apart(item, other):
            return False
        one_feed = item.has_outlet_of(other)
        alike = is_alike(item.headline, other.headline, item.similarity(other), one_feed=one_feed)
        return alike and self._fits_story_of(item, other)

    def _fits_story_of(self, item: _Item, other: _Item) -> bool:
        """The whole story and not just one item, or a vague headline would link two stories."""
        members = dict.fromkeys([other, *self._members[other.story_id][:_MOST_COMPARED]])
        return not any(self._clashes(item, member) for member in members)

    def _clashes(self, item: _Item, member: _Item) -> bool:
        similarity = item.similarity(member)
        if similarity is not None and similarity < _LEAST_WITHIN_STORY:
            return not is_alike(item.headline, member.headline, similarity, one_feed=False)
        return _are_two_works(item, member) or bool(difference(item.headline, member.headline))

    def _are_kept_apart(self, item: _Item, other: _Item) -> bool:
        if _are_two_works(item, other):
            return True
        return item.has_outlet_of(other) and (item.apart(other) > _SAME_DAY or _are_two_sections(item, other))


def _reused_links(items: Sequence[_Item]) -> set[str]:
    """The addresses that a feed gives to several of its own entries, which therefore name none of them."""
    seen: dict[tuple[int, str], _Item] = {}
    reused = set()
    for item in items:
        first = seen.setdefault((item.feed_id, item.key), item)
        if first is item or not item.key or item.key.startswith("//arxiv.org/abs/"):
            continue
        if _are_two_sections(item, first) or (
            item.has_outlet_of(first) and item.entry.content_hash != first.entry.content_hash
        ):
            reused.add(item.key)
    return reused


def _are_two_sections(one: _Item, other: _Item) -> bool:
    return one.key == other.key and "" != one.fragment != other.fragment != ""


def _are_two_works(one: _Item, other: _Item) -> bool:
    """Two papers, or two repositories, however alike they are described."""
    first, second = _WORK.match(one.key), _WORK.match(other.key)
    return bool(first and second and first.groups() == second.groups() and first[0] != second[0])


def _site(key: str) -> str:
    return re.split("[/?]", key.removeprefix("//"), maxsplit=1)[0]


def _latest(items: list[_Item]) -> list[_Item]:
    return items[: -_MOST_COMPARED - 1 : -1]


def _nearest(items: Sequence[_Item], first: int) -> Iterator[list[_Item]]:
    """For each item from `first` on, the earlier ones of its days that are closest in meaning."""
    shape = next((item.vector.shape for item in items[first:] if item.vector is not None), None)
    if shape is None:
        yield from ([] for _ in items[first:])
        return
    import numpy as np

    nothing = np.zeros(shape, np.float32)
    vectors = np.stack([nothing if item.vector is None else item.vector for item in items])
    times = np.array([item.dated.timestamp() for item in items])
    for start in range(first, len(items), _ROWS_AT_ONCE):
        end = start + _ROWS_AT_ONCE
        for place, row in enumerate(vectors[start:end] @ vectors[:end].T, start):
            close = np.flatnonzero(row[:place] >= LEAST_SIMILARITY)
            close = close[np.abs(times[close] - times[place]) <= WINDOW.total_seconds()]
            yield [items[each] for each in close[np.argsort(-row[close], kind="stable")[:_MOST_COMPARED]]]
