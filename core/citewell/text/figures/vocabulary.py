"""The words around a figure that say what it measures, which way it moved and whether it has happened."""

import re

from citewell.text.words import WORD, term_of, terms

_UP = (
    r"r[io]s(?:e|es|en|ing)|gr[eo]w(?:s|n|th|ing)?|increas\w+|up(?! (?:to|of))|climb\w*|jump\w*"
    r"|gain\w*|surg(?:e|ed|es|ing)"
    r"|soar\w*|widen\w*|expand\w*|rais(?:e|ed|es|ing)|lift\w*|boost\w*|higher|added|hike\w*|accelerat\w+"
)
_DOWN = (
    r"f[ae]ll(?:s|en|ing)?|declin\w+|decreas\w+|down|drop\w*|shr[aiu]nk\w*|narrow(?:ed|s|ing)|slip\w*|slid\w*"
    r"|cut(?:s|ting)?|reduc\w+|lower\w*|plung\w+|slump\w*|contract(?:ed|ion)|eased|dipp?\w{0,3}|sank|tumbl\w+"
    r"|shed|slow(?:ed|ing)|fewer"
)
MOVE = re.compile(
    rf"(?<!makes )(?<!make )(?<!made )(?<!set )(?<!-)\b(?:(?P<up>{_UP})|(?P<down>{_DOWN}))\b", re.IGNORECASE
)
FORECAST = re.compile(
    r"(?<!than )(?<!than-)(?<!as )\b(?:(?P<plain>expect\w*|forecast\w*|project(?:ed|ions?)"
    r"|projects(?= (?:that|an?|revenue|sales|growth|earnings|capital) )"
    r"|predict(?:s|ed|ions?)?|anticipat\w+|guid(?:ance|ed|es|ing)|outlook"
    r"|target\w*|aim(?:s|ed|ing)?|goal (?:of|is))"
    r"|plan(?:s|ned|ning)?|intend\w*|propos\w+|pledg\w+|hop(?:es?|ing)|will|would|could|should|might|(?-i:may)"
    r"|(?:set|due|likely|scheduled|slated|poised|on track|on course"
    r"|committed|wants?|seeks?) to|budgeted|foresee\w*"
    r"|(?:FY)?\d{2,4}(?-i:[EF]))\b",
    re.IGNORECASE,
)
ASKS_CAUSE = re.compile(
    r"\b(?:what (?:drove|drives|caused|led to|explains|(?:was|is) behind)"
    r"|(?:drivers?|reasons?) (?:of|for|behind)|why (?:did|was|were|has|have|is|are))\b",
    re.IGNORECASE,
)
CAUSE = re.compile(
    r"\b(?:due(?: \w+ly)? to|(?:driven|led|caused|helped|impacted)(?: \w+ly)? by|reflect\w+|because|result of"
    r"|(?:attributable|owing|thanks) to|drove|benefit(?:t?ed|s) from)\b",
    re.IGNORECASE,
)
LOSS = re.compile(r"\b(?:loss(?:es)?|lost|deficit|outflows?)\b", re.IGNORECASE)
GAIN = re.compile(r"\b(?:profits?|surplus|inflows?|earned|income)\b", re.IGNORECASE)

# Words of one group name the same measure; words of different groups do not.
_MEASURES = (
    "revenue sales turnover",
    "profit income earnings loss lost",
    "ebitda",
    "margin",
    "cost expense spending spent spend expenditure investment invest capex",
    "debt borrowings",
    "dividend payout",
    "orders backlog bookings",
    "exports",
    "imports",
    "employees staff workforce headcount employ workers jobs",
    "customers subscribers clients users",
    "deaths died mortality killed fatalities dead",
    "injured injuries hurt wounded",
    "unemployment jobless",
    "inflation",
    "valuation valued",
)
_SAME = (
    *_MEASURES,
    "total overall group combined whole consolidated",
    "patients participants volunteers",
    "homes households houses dwellings",
    "ships vessels boats",
    "vehicles cars",
    "aircraft planes jets",
    "shops stores outlets",
    "factories plants",
    "students pupils",
    "residents inhabitants",
    "countries nations",
)
_FIRST_OF_GROUP = {term: terms(group)[0] for group in _SAME for term in terms(group)}
MEASURES = frozenset(terms(group)[0] for group in _MEASURES)
FLOWS = frozenset(terms("revenue profit ebitda margin exports imports orders"))
_FILLER = frozenset(
    terms(
        "reach reported report said say stood stand came come amounted totalled totalling posted recorded "
        "made "
        "make compared against versus vs year earlier previous prior ago last now just only "
        "respectively per "
        "company firm according saw see generated accounted while whereas "
        "although though around same period "
        "figure number level hit million billion thousand percent cent no not"
    )
)


def subject_terms(text: str) -> list[str]:
    """The terms that say what a figure is about, with one term for all the names of a measure."""
    words = (word for word in WORD.findall(text) if not MOVE.fullmatch(word))
    return [
        _FIRST_OF_GROUP.get(term, term) for word in words if (term := term_of(word)) and term not in _FILLER
    ]


def is_forecast(text: str) -> bool:
    """In so many words: a mere "will" or "could" is not enough."""
    return any(each["plain"] for each in FORECAST.finditer(text))


def direction_of(move: re.Match[str] | None) -> int:
    return 0 if move is None else 1 if move["up"] else -1
