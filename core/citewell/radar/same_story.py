"""Whether two headlines tell one story. An embedding finds their subject, not what sets them apart."""

from functools import cache

from citewell.radar import news_words
from citewell.radar.headlines import Headline, groups, stem

LEAST_SIMILARITY = 0.42
# Of the similarity, plus half the share of title words in common.
_ENOUGH = 0.82
_ENOUGH_BY_NAMES_ALONE = 1.05
_ENOUGH_IN_DOUBT = 1.25
_FOR_AN_AMOUNT = 0.1


def is_alike(one: Headline, other: Headline, similarity: float | None, *, one_feed: bool) -> bool:
    """`similarity` is the cosine of their vectors, if both have one."""
    if one.is_stock or other.is_stock:
        return False
    shorter, longer = sorted((one.words, other.words), key=len)
    added = longer - shorter - {"launch"}
    if shorter <= longer and len(added) <= (len(shorter) >= 4):
        if similarity is None or len(shorter) > 2:
            return len(shorter) > 1
        return similarity >= LEAST_SIMILARITY  # a word or two may head two unrelated texts
    likeness = _likeness(one, other, similarity)
    if one_feed or _is_in_doubt(one, other):  # an outlet's second piece is seldom the same story
        return likeness >= _ENOUGH_IN_DOUBT
    return likeness >= (_ENOUGH if _share_more_than_names(one, other) else _ENOUGH_BY_NAMES_ALONE)


def _likeness(one: Headline, other: Headline, similarity: float | None) -> float:
    found = len(one.words & other.all_words), len(other.words & one.all_words)
    if similarity is None or similarity < LEAST_SIMILARITY or max(found) < 2:
        return 0
    same_amount = any(amounts & other.amounts.get(unit, set()) for unit, amounts in one.amounts.items())
    shared = (found[0] / len(one.words) + found[1] / len(other.words)) / 2
    return similarity + shared / 2 + _FOR_AN_AMOUNT * same_amount


def _is_in_doubt(one: Headline, other: Headline) -> bool:
    """A comment on the news is not the news, and the models know only English."""
    return one.is_comment != other.is_comment or one.is_foreign or other.is_foreign


def _share_more_than_names(one: Headline, other: Headline) -> bool:
    return bool((one.words & other.words) - one.subjects - other.subjects)


def difference(one: Headline, other: Headline) -> str:
    """What shows them to be two stories, however alike they read; "" if nothing does."""
    return next((name for name, check in _CHECKS.items() if check(one, other)), "")


def are_two_editions(one: Headline, other: Headline) -> bool:
    return any(
        values - other.editions[kind] and other.editions[kind] - values
        for kind, values in tuple(one.editions.items())
    )


def _other_variant(one: Headline, other: Headline) -> bool:
    alone = (one.words - other.all_words) | (other.words - one.all_words)
    return not alone.isdisjoint(groups(news_words.VARIANTS))


def _other_amount(one: Headline, other: Headline) -> bool:
    if "die" in one.words & other.words:  # a toll rises while the story stays the same
        return False

    def lacks(headline: Headline, amounts: set[float]) -> bool:
        return not any(_rounds_to(a, b) or _rounds_to(b, a) for a in amounts for b in headline.all_amounts)

    units = one.amounts.keys() & other.amounts.keys()
    return any(lacks(other, one.amounts[unit]) and lacks(one, other.amounts[unit]) for unit in units)


def _rounds_to(exact: float, rounded: float) -> bool:
    return any(float(f"{exact:.{digits}g}") == rounded for digits in (2, 3, 12))


def _other_name(one: Headline, other: Headline) -> bool:
    own = _own_names(one, other), _own_names(other, one)
    if not all(own):
        return False
    if all(any(names) for names in own):
        return True
    # A capital that may only open the title counts unless the two have a name in common.
    return not any(one.names[name] or other.names[name] for name in one.names.keys() & other.names.keys())


def _own_names(one: Headline, other: Headline) -> list[bool]:
    def is_known(name: str) -> bool:
        if name in other.all_words or (len(name) > 2 and name in other.initials):
            return True
        if any(2 < len(short) < 6 and short in one.initials and name[0] in short for short in other.names):
            return True
        return any(len(word) > 3 and len(name) > 3 and _is_form_of(name, word) for word in other.all_words)

    return [certain for name, certain in one.names.items() if not is_known(name)]


def _is_form_of(name: str, word: str) -> bool:
    """Such as "Japanese" of "Japan"."""
    return word.startswith(name) or name.startswith(word)


def _one_word_swapped(one: Headline, other: Headline) -> bool:
    """Two outlets differ all through a headline. Two stories from one mould differ in one place."""
    if len(one.in_order) != len(other.in_order) or len(one.in_order) < 3:
        return False
    swaps = [(a, b) for a, b in zip(one.in_order, other.in_order, strict=True) if a != b]
    if len(swaps) == 2 and swaps[0] == swaps[1][::-1] and set(swaps[0]) <= one.names.keys():
        first, second = sorted(map(one.in_order.index, swaps[0]))
        return second - first > 1 and (" by " in one.title) == (" by " in other.title)  # who did it to whom
    if len(swaps) != 1:
        return False
    a, b = swaps[0]
    return a not in other.all_words and b not in one.all_words


def _other_deed(one: Headline, other: Headline) -> bool:
    """The same subject and object, with a verb between them that is not known to mean the same."""
    shorter, longer = sorted((one, other), key=lambda headline: len(headline.words))
    own = shorter.words - longer.all_words
    if len(own) != 1 or len(longer.words - shorter.all_words) > 3:
        return False
    place = shorter.in_order.index(*own)
    if not 0 < place < min(4, len(shorter.in_order) - 1, len(longer.in_order)):
        return False
    return (
        shorter.in_order[:place] == longer.in_order[:place]
        and longer.in_order[place] not in shorter.all_words
    )


def _opposite(one: Headline, other: Headline) -> bool:
    if one.denies != other.denies and len(one.words & other.words) >= 0.6 * len(
        min(one.words, other.words, key=len)
    ):
        return True
    for poles in _opposites():
        here, there = ([not pole.isdisjoint(each.stems) for pole in poles] for each in (one, other))
        if here[0] != here[1] and here == there[::-1]:
            return True
    return False


@cache
def _opposites() -> list[list[frozenset[str]]]:
    lines = news_words.OPPOSITES.strip().splitlines()
    return [[frozenset(map(stem, pole.split())) for pole in line.split("/")] for line in lines]


def _other_event(one: Headline, other: Headline) -> bool:
    events = set(groups(news_words.EVENTS).values())
    here, there = one.words & events, other.words & events
    return bool(here and there) and here.isdisjoint(other.all_words) and there.isdisjoint(one.all_words)


_CHECKS = {
    "edition": are_two_editions,
    "preview": lambda one, other: one.is_ahead != other.is_ahead,
    "variant": _other_variant,
    "swap": _one_word_swapped,
    "deed": _other_deed,
    "outcome": _opposite,
    "event": _other_event,
    "name": _other_name,
    "amount": _other_amount,
}
