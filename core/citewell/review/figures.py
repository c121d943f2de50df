"""Whether the numbers of a claim occur in its passages. Models are poor at this, so code does it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_CARDINALS = {word: value for value, word in enumerate(_UNITS.split())} | {
    word: value * 10 for value, word in enumerate(_TENS.split(), 2)
}
_SPELLED = _CARDINALS | {word: value for value, word in enumerate(_ORDINALS.split(), 1)}
_OFTEN_NO_NUMBER = {"one", *_ORDINALS.split()}  # "one of the", "at first"
_POWERS = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_SHORT_POWERS = {"k": 3, "m": 6, "mn": 6, "b": 9, "bn": 9, "tn": 12}
_FIGURE = re.compile(
    r"(?:(?P<digits>\d{1,3}(?:[,\u00a0\u202f]\d{3}(?!\d))+(?:\.\d+)?|\d+(?:\.\d+)?)"
    rf"|\b(?P<spelled>(?:{'|'.join(_TENS.split())})[- ](?:{'|'.join(_UNITS.split()[1:10])})"
    rf"|{'|'.join(_SPELLED)})\b)"
    rf"(?:[\s-]?(?P<power>{'|'.join(_POWERS)}|bn|mn)\b|(?P<short>{'|'.join(_SHORT_POWERS)})\b)?"
    r"(?P<percent>\s?(?:%|per\s?cent\b))?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Figure:
    text: str
    start: int
    end: int
    number: Decimal  # as written, without its power of ten
    power: int  # 6 for "million"
    percent: bool
    in_table: bool  # where a header may give the unit and the scale

    @property
    def is_year(self) -> bool:
        return len(self.text) == 4 and self.text.isdecimal() and 1500 <= self.number <= 2200

    def stated_by(self, other: "Figure") -> bool:
        """Whether the other is the same number, or rounds to this one at the precision written."""
        if self.percent != other.percent and not other.in_table:
            return False
        half_step = Decimal(5).scaleb(int(self.number.as_tuple().exponent) - 1)
        # A table may name its scale once, at the top, so a bare number is also compared as it stands.
        shifts = [other.power - self.power] if other.power or not other.in_table else [-self.power, 0]
        return any(-half_step <= other.number.scaleb(shift) - self.number < half_step for shift in shifts)


def figures_in(text: str) -> list[Figure]:
    return [_figure(match) for match in _FIGURE.finditer(text)]


def missing_figures(claim: str, passages: str) -> list[Figure]:
    given = figures_in(passages)
    return [
        figure
        for figure in figures_in(claim)
        if figure.text.lower() not in _OFTEN_NO_NUMBER and not any(map(figure.stated_by, given))
    ]


def rival_figure(claim: str, missing: Sequence[Figure], sentence: str) -> Figure | None:
    """The sentence's own figure of the same kind, where it lacks just one of the claim's."""
    if len(missing) != 1 or missing[0].is_year or len(missing_figures(claim, sentence)) != 1:
        return None
    kind = (missing[0].percent, bool(missing[0].power))
    others = missing_figures(sentence, claim)
    rivals = [other for other in others if not other.is_year and (other.percent, bool(other.power)) == kind]
    return rivals[0] if rivals else None


def _figure(match: re.Match[str]) -> Figure:
    if match["digits"]:
        number = Decimal(re.sub(r"[^\d.]", "", match["digits"])[:1000])
    else:
        number = Decimal(sum(_SPELLED.get(word, 0) for word in re.split("[- ]", match["spelled"].casefold())))
    power = (_POWERS | _SHORT_POWERS).get((match["power"] or match["short"] or "").casefold(), 0)
    in_table = match.string[: match.start()].endswith((": ", "| "))
    return Figure(match[0], match.start(), match.end(), number, power, bool(match["percent"]), in_table)
