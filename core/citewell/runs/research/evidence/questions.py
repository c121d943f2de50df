"""What figure a question asks for: of what, for when, and how it is worked out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from citewell.documents.structure import Timespan
from citewell.documents.timespans import timespans_in
from citewell.retrieval.filers import LATEST
from citewell.text.figures.measures import MEASURES, measure_words
from citewell.text.sentences import sentence_spans


class Operation(Enum):
    LEVEL = auto()
    CHANGE = auto()
    SHARE = auto()
    MULTIPLE = auto()
    DIFFERENCE = auto()
    SUM = auto()
    AVERAGE = auto()


@dataclass(frozen=True)
class FigureQuestion:
    subject: str  # in the asker's words: "Europe net sales"
    operation: Operation
    other: str  # what it is divided by, or what is taken from it
    times: tuple[Timespan, ...]  # earliest first; none for the latest
    months: int | None  # the length of the latest period, if that is said
    is_count: bool
    wants_amount: bool  # of a change, rather than a percentage
    is_plain: bool  # nothing but a figure could answer it


_TREND = (
    r"improv(?:e|ed|ing)|go(?:ne|ing)? (?:up|down)|getting (?:better|worse)"
    r"|(?:more|less|higher|lower)(?= .* than(?: in| it did in)?(?: (?:FY|fiscal|Q\d|\d)|$))"
)
_ASKS = re.compile(
    r"\b(?:what(?:['’]s| (?:is|are|was|were|has been)\b|(?= (?:percent|share|proportion|fraction|%)))"
    r"|(?:by )?how (?:much|many|(?:large|big|high|fast) (?:is|are|was|were|did))\b"
    r"|^(?:please )?(?:calculate|compute|give me|tell me|show me|find)\b"
    r"|^(?:was|is) there (?:an?|any)(?= (?:change|increase|decrease|growth|drop))"
    r"|^(?:how )?(?:did|does|has|have|is|are|was|were)(?=.* (?:grown?|changed?|increased?|decreased?"
    rf"|declined?|risen?|fall(?:en)?|{_TREND}|positive|negative|turn an?)\b))",
    re.IGNORECASE,
)
_ASKS_OTHERWISE = re.compile(
    r"\b(?:what|which|whom?|whose|when|where|why|how)\b|^(?:is|are|was|were|do|does|did|has|have|can|will)\b",
    re.I,
)
_INSTRUCTION = re.compile(
    r"\([^()]*\)|,? (?:(?:by )?(?:using|relying|drawing)|based on|according to|round(?:ed)? |answer in"
    r"|to \w+ decimal"
    r"|(?:as )?(?:shown|stated|given|outlined) (?:in|on))\b.*"
    r"|\b(?:in|from|on|per) (?:the|its) (?:balance sheet|(?:income|cash flows?) statement|10-?[KQ]"
    r"|annual report)\b"
    r"|\bin (?:units of )?(?:USD|US\$|\$|dollars|percents?)(?: ?(?:(?:[mb]illion|thousand)s?|[mb]n?\b))?"
    r"|\bin (?:[mb]illion|thousand)s\b",
    re.IGNORECASE,
)
_LATEST_PERIOD = re.compile(
    rf"{LATEST.pattern}(?: (?:reported|available|complete\w*|fiscal|full|financial|calendar))*"
    r"(?:[ -](?:(quarter|qtr|Q|10-Q)|(year|yr|FY|10-K|annual report)|period|balance sheet|filing"
    r"|report(?:ing)?|results|figures?)\b)?(?: (?:date|available|reported))?"
    r"|\b(?:(quarterly)|(annual))\b",
    re.IGNORECASE,
)
_CHANGE = re.compile(
    r"\b(?:(?:percent(?:age)? |% )?(?:changed?|increased?|decreased?|declined?)|growth(?: rate)?|grown?|grew"
    rf"|risen?|fall(?:en)?|drop(?:ped)?|{_TREND}|year[ -](?:on|over)[ -]year|y/?o?y)\b",
    re.IGNORECASE,
)
_AVERAGE = re.compile(
    r"\b(?:(?P<count>\w+)[ -]year )?(?<!weighted[ -])(?:on )?average\b(?! (?:price|selling))", re.IGNORECASE
)
_SUM = re.compile(r"\b(?:sum|combined|together|plus|cumulative|in total)\b", re.IGNORECASE)
_FILLER = re.compile(
    r"\b(?:(?:year|quarter|period)[ -]end|end(?= of\b)|amount(?: of)?|figure|(?<!fair )(?<!book )value"
    r"|level|number(?: of)?|balance|size|did|does|do|has|have|had|was|were|is|are|there|report(?:ed)?"
    r"|spen[dt]|pay|hold|held|generate|record|post|operate|own|make|made|bring|its|their|the company['’]s"
    r"|unadjusted|between|over|profile|positive|negative|turn an?|compared|than|dollars of|vs|versus"
    r"|please|pls)\b",
    re.IGNORECASE,
)
_SMALL = r"(?:the|an?|of|in|on|at|for|to|from|by|as|and|during|out|with|[-–,:;])"
_LOOSE_ENDS = re.compile(rf"^(?:{_SMALL} )+|(?: {_SMALL})+$", re.IGNORECASE)
_IN_PLAIN_WORDS = {
    r"top[ -]line|revs?": "revenue",
    r"op\.?": "operating",
    r"cash (?:did |does |do )?(?:its )?operations(?: (?:bring in|generate|provide))?": "operating cash flow",
    r"bottom[ -]line|(?:money )?earn": "net income",
    r"(?:money )?lose": "net loss",
    r"(?:(?:people|workers|staff|employees) (?:did |does )?)?employ|workers": "employees",
    r"(?:net )?profit margin": "net margin",
    r"gross profit margin": "gross margin",
    r"cash(?= (?:did|does) | on hand|$)(?: on hand)?": "cash and cash equivalents",
    r"(?-i:AR)": "accounts receivable",
    r"(?-i:AP)": "accounts payable",
    r"D&A": "depreciation and amortization",
    r"pp[n&]?e": "property, plant and equipment",
    r"(?:% )?margin %|% margin": "margin",
    r"non[ -]?gaap(?= adjusted)|(?<=adjusted )non[ -]?gaap": "",
}
_DEFINED = {
    r"(?:current|working capital) ratio": (
        "total current assets",
        Operation.MULTIPLE,
        "total current liabilities",
    ),
    r"operating cash flow ratio": ("operating cash flow", Operation.MULTIPLE, "total current liabilities"),
    r"(?:total )?asset turnover(?: ratio)?": ("revenue", Operation.MULTIPLE, "average total assets"),
    r"fixed asset turnover(?: ratio)?": ("revenue", Operation.MULTIPLE, "average property and equipment"),
    r"inventory turnover(?: ratio)?": ("cost of sales", Operation.MULTIPLE, "average inventories"),
    r"interest cover(?:age)?(?: ratio)?": ("operating income", Operation.MULTIPLE, "interest expense"),
    r"debt[ -]to[ -]equity(?: ratio)?": ("total debt", Operation.MULTIPLE, "shareholders' equity"),
    r"return on assets|roa": ("net income", Operation.SHARE, "average total assets"),
    r"return on equity|roe": ("net income", Operation.SHARE, "average shareholders' equity"),
    r"(?:dividend )?payout ratio": ("dividends paid", Operation.SHARE, "net income"),
    r"(?:net )?working capital": ("total current assets", Operation.DIFFERENCE, "total current liabilities"),
    r"free cash flow|fcf": ("operating cash flow", Operation.DIFFERENCE, "capital expenditures"),
}
_PORTION = r"(?:percent(?:age)?|share|proportion|fraction|%)"
_TWO_FIGURES = {
    rf"^{_PORTION} of (?P<other>.+?) (?:c[ao]mes? from|went to|was|were|is|are) (?P<subject>.+)": (
        Operation.SHARE
    ),
    rf"(?P<subject>.+?) (?:as an? {_PORTION}|share|%) of (?P<other>.+)": Operation.SHARE,
    r"ratio of (?P<subject>.+?) to (?P<other>.+)": Operation.MULTIPLE,
    r"difference between (?P<subject>.+?) and (?P<other>.+)": Operation.DIFFERENCE,
    r"(?P<subject>.+?) (?:less|minus) (?P<other>.+)": Operation.DIFFERENCE,
}
_FIGURE_NOUN = re.compile(
    r"\b(?:spend(?:ing)?|expenses?|costs?|ratio|rate|margin|capital|charges?|payments?|proceeds|price|share"
    r"|depreciation|D&A|pay|salary|budget|value)\b",
    re.IGNORECASE,
)
_TOPIC = re.compile(
    r"\b(?:polic(?:y|ies)|strateg(?:y|ies)|plans?|outlook|guidance|risks?|drivers?|reasons?|sources?"
    r"|trends?|model"
    r"|main|major|key|biggest|largest|types?|kinds?|terms|approach|structure|segments|programs?"
    r"|programmes?)\b",
    re.IGNORECASE,
)
_LONGEST_LINE = 4  # terms
_YEARS = {"two": 2, "three": 3, "four": 4, "five": 5, "2": 2, "3": 3, "4": 4, "5": 5}


def the_question_in(request: str) -> str:
    """The sentence that asks, without those that only say how to answer."""
    sentences = [request[start:end] for start, end in sentence_spans(request)]
    asking = [each for each in sentences if each.endswith("?")] or [*filter(_ASKS.search, sentences)]
    return asking[0] if len(asking) == 1 else request


def read_question(request: str) -> FigureQuestion | None:
    """`request` is without the company's name. A bare phrase, such as "Revenue in 2023", asks too."""
    sentence = the_question_in(" ".join(request.split()))
    asks = _ASKS.search(sentence)
    text = sentence[asks.end() :] if asks else sentence
    text = _INSTRUCTION.sub(" ", text).strip(" ?.")
    if "?" in text or _ASKS_OTHERWISE.search(f"- {text}" if asks else text):
        return None
    spans = timespans_in(text)
    found = [span for _, _, span in spans or timespans_in(sentence) or timespans_in(request)]
    times = _in_order(found, names_year_end=bool(re.search(r"year[ -]end\b", text, re.I)))
    for start, end, _ in reversed(spans):
        text = f"{text[:start]} {text[end:]}"
    latest = _LATEST_PERIOD.search(sentence)
    months = latest and (3 if latest[1] or latest[3] else 12 if latest[2] or latest[4] else None)
    if latest and not any(each.year for each in times):
        times = ()
    text = " ".join(_LATEST_PERIOD.sub(" ", text).split())
    subject, operation, other, times = _operation(text, times)
    words, opening = measure_words(subject), asks[0].lower() if asks else ""
    if not words:
        return None
    is_count = (
        ("many" in opening and "dollars" not in text)
        or bool(re.search(r"\bnumber of\b", text, re.I))
        or "@employees" in words
    )
    is_plain = is_count or "much" in opening or bool(re.search(r"\bamount\b", text, re.I) or other)
    is_measure = words & MEASURES or _FIGURE_NOUN.search(text) or "USD" in request
    is_plain |= bool(asks and is_measure and len(words) <= _LONGEST_LINE and not _TOPIC.search(subject))
    wants_amount = is_count or bool(re.search(r"USD|dollar|illions", request))
    return FigureQuestion(subject, operation, other, times, months, is_count, wants_amount, is_plain)


def as_defined(question: FigureQuestion) -> FigureQuestion | None:
    """A ratio or a balance that has a usual definition, in terms of the lines that make it."""
    for name, (subject, operation, other) in _DEFINED.items():
        if question.operation is Operation.LEVEL and re.fullmatch(name, question.subject, re.IGNORECASE):
            return replace(question, subject=subject, operation=operation, other=other)
    return None


def _operation(text: str, times: tuple[Timespan, ...]) -> tuple[str, Operation, str, tuple[Timespan, ...]]:
    if (average := _AVERAGE.search(text)) and times and times[-1].year:
        count = _YEARS.get((average["count"] or "").lower())
        first = times[-1].year - count + 1 if count else times[0].year
        if first and first < times[-1].year:
            return _tidy(_AVERAGE.sub(" ", text)), Operation.AVERAGE, "", _each_year(first, times[-1])
    if _CHANGE.search(text):
        return _tidy(_CHANGE.sub(" ", text)), Operation.CHANGE, "", times
    for form, operation in _TWO_FIGURES.items():
        if found := re.search(form, text, re.IGNORECASE):
            return _tidy(found["subject"]), operation, _tidy(found["other"]), times
    if _SUM.search(text):
        subject = _tidy(_SUM.sub(" ", text.replace(" plus ", " and ")))
        return subject, Operation.SUM, "", _each_year(times[0].year, times[-1]) if times[1:] else times
    return _tidy(text), Operation.LEVEL, "", times


def _each_year(first: int | None, last: Timespan) -> tuple[Timespan, ...]:
    years = range(first, last.year + 1) if first and last.year else ()
    return tuple(replace(last, year=year, end=None, text=str(year)) for year in years)


def _in_order(times: Sequence[Timespan], names_year_end: bool) -> tuple[Timespan, ...]:
    """ "Q2 of 2024 and 2023" are two second quarters."""
    # The end of a year that has no date is found as that year.
    times = [replace(each, months=12) if each.months == 0 and not each.end else each for each in times]
    part = next((each for each in times if each.part and not names_year_end), None)
    alike = [
        replace(each, months=part.months, part=part.part) if part and each.months == 12 else each
        for each in times
        if each.year or len(times) == 1
    ]
    distinct = {(each.year or 0, each.part or 0, str(each.end)): each for each in alike}
    return tuple(distinct[key] for key in sorted(distinct))


def _tidy(text: str) -> str:
    for said, meant in _IN_PLAIN_WORDS.items():
        text = re.sub(rf"(?<!\w)(?:{said})(?!\w)", f" {meant} ", text, flags=re.IGNORECASE)
    return _LOOSE_ENDS.sub(
        "", f"{' '.join(_FILLER.sub(' ', text).split())} ".replace(" , ", " ").strip(" ,:;")
    )
