"""Analysts' shorthand, spelt out as documents spell it."""

import re
from collections.abc import Sequence

_NTH = ("first", "second", "third", "fourth")
_MEANINGS = {
    r"[Rr]evs?\b\.?(?! [A-Z][a-z])": "revenue",
    r"[Oo]p\.?(?= (?:income|profit|margin|loss|cash|exp|costs))": "operating",
    r"[Aa]dj\b\.?": "adjusted",
    r"[Ii]nt['’]?l\b": "international",
    r"[Mm]gmt\b": "management",
    r"incl\.": "including",
    r"excl\.": "excluding",
    r"[Aa]vg\b": "average",
    r"[Cc]omps\b": "comparable sales",
    r"[Cc]omp(?= (?:growth|sales))": "comparable",
    r"[Cc]apex\b": "capital expenditure",
    r"[Oo]pex\b": "operating expenses",
    r"[Gg]uide(?=:| (?:of )?[$€£\d])": "guidance",
    r"[Ee]x[- ](?=[A-Za-z$])(?!dividend|ante|post|CEO|chief|employee)": "excluding ",
    r"(?i:y/y|yoy)\b": "year on year",
    r"(?i:q/q|qoq)\b": "quarter on quarter",
    r"(?i:m/m)\b": "month on month",
    r"(?<=% )(?:cc|CC)\b": "in constant currency",
    r"c\.(?=[$€£]?\d)": "about ",
    r"LY\b": "last year",
    r"YTD\b": "year to date",
    r"FX\b": "currency",
    r"FCF\b": "free cash flow",
    r"(?:OCF|CFO(?= (?:of |was )?[$€£]))\b": "operating cash flow",
    r"OPM\b": "operating margin",
    r"DPS\b": "dividend per share",
    r"EPS\b": "earnings per share",
    r"GM(?= (?:of |at )?[-+~c.]*[\d.]+ ?(?:%|bp))": "gross margin",  # elsewhere it may be a firm
    r"SG&A\b": "selling, general and administrative expenses",
    r"R&D\b": "research and development",
    r"D&A\b": "depreciation and amortization",
    **{rf"(?:{n}Q|Q{n})\b": f"{nth} quarter" for n, nth in enumerate(_NTH, 1)},
}
_SHORT = re.compile(r"[“\"][^“”\"]*[”\"]|(?<![\w&/])(?:" + "|".join(f"({each})" for each in _MEANINGS) + ")")
_WORDS = list(_MEANINGS.values())


def spellings(text: str, pages: Sequence[str]) -> list[tuple[int, int, str]]:
    """Each short form's range and meaning, unless it is quoted or a page uses it too."""
    return [
        (*short.span(), _WORDS[short.lastindex - 1])
        for short in _SHORT.finditer(text)
        if short.lastindex and not any(_uses(page, short[0]) for page in pages)
    ]


def _uses(page: str, short: str) -> bool:
    return short[-1].isalnum() and short in page and re.search(rf"\b{re.escape(short)}\b", page) is not None


def as_written(words: tuple[int, int], edits: Sequence[tuple[int, int, str]]) -> tuple[int, int]:
    """A range of the spelt-out text, as a range of the text that had the short forms."""
    start, end = words
    for old_start, old_end, meaning in edits:
        growth = len(meaning) - (old_end - old_start)
        start = start if start <= old_start else start - growth if start >= old_end + growth else old_start
        end = end if end <= old_start else max(end - growth, old_end)
    return start, end
