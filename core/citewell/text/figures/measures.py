"""What a figure measures: one term for all the names of an accounting measure, or of its basis.

Such a term starts with "@". Any other word stands for itself.
"""

import re
from functools import lru_cache

from citewell.text.words import term_of

_P = "(?:income|earnings|profits?|loss(?:es)?)"
_COSTS = "(?: (?:expenses?|costs?|spending|spend|expenditures?))?"
_PLANT = "(?:property(?: plant)?(?: and)? equipment(?: pp and e)?|pp and e|fixed assets)"
_STOCK = "(?:(?:its |own |common |ordinary |treasury )*(?:stock|shares))"
_CASH = "(?:net )?cash(?: (?:in|out)?flows?)?(?: (?:provided|generated|used|from|by|in|for|of))*"

# Where two start at the same word, the first listed wins.
_RESULTS = {
    "eps": rf"eps|(?:net )?{_P} per (?:common |ordinary )?share(?: of common stock)?",
    "pretax": rf"{_P} before (?:(?:the )?provision for )?(?:income )?tax(?:es|ation)?(?: on income)?"
    rf"|pre ?tax {_P}",
    "gross_profit": rf"gross {_P}|gross(?= margin)",
    "operating_income": rf"oper(?:ating)? (?:{_P}|result)|{_P} from operations|operating(?= margin)",
    "comprehensive_income": rf"comprehensive {_P}",
    "net_income": rf"net {_P}|{_P} after tax|net(?= margin)",
    "ebitda": "ebitda",
    "ebit": "ebit",
    "free_cash_flow": "free cash (?:in|out)?flows?|fcf",
    "operating_cash_flow": rf"{_CASH} (?:operating activities|operations)|operating cash (?:in|out)?flows?"
    "|(?<=total )operating activities",
    "investing_cash_flow": rf"{_CASH} investing activities|investing cash (?:in|out)?flows?"
    "|(?<=total )investing activities",
    "financing_cash_flow": rf"{_CASH} financing activities|financing cash (?:in|out)?flows?"
    "|(?<=total )financing activities",
}
_OUTLAYS = {
    "cost_of_revenue": "costs? of (?:net )?(?:sales|revenues?|(?:goods|products) sold)|cogs",
    "research": r"(?:(?:research|technology) and development|research development and related|r and d)"
    + _COSTS,
    "overheads": rf"(?:selling general and administrative|sg and a){_COSTS}",
    "marketing": rf"(?:sales|selling) and marketing{_COSTS}",
    "operating_expenses": "operating (?:expenses|costs)|opex",
    "interest_expense": "(?:net )?interest (?:expenses?|costs?)",
    "capex": rf"capex|capital (?:expenditures?|spending|investments?)"
    rf"|(?:purchases? of|additions to|payments for(?: acquisition of)?) {_PLANT}"
    rf"(?: and (?:other )?intangible(?: asset)?s)?|{_PLANT} additions",
    "buybacks": rf"(?:share |stock )?buy ?backs?|(?:share|stock) repurchases?|repurchases? of {_STOCK}"
    rf"|treasury stock purchases|purchases? of treasury (?:stock|shares)",
    "dividends": "(?:common stock )?(?:cash )?dividends?(?: paid| payments)?"
    "(?: to (?:common )?(?:share|stock)holders)?",
}
_OTHER_FLOWS = {
    "comparable_sales": "(?:comparable|same store|like for like)(?: store)? sales|comps",
    "revenue": "(?:net |operating )?(?:revenues?|sales(?: to customers)?)|turnover"
    "|(?:(?<=fee )|(?<=rental )|(?<=royalty )|(?<=commission ))income",
    "tax_rate": "(?:effective )?(?:income )?tax rate",
    "tax": "(?:provision for )?income tax(?:es)?(?: expense| provision)?|tax (?:expense|provision|charge)",
    "interest_income": "interest income",
    "profit": rf"{_P}|earned|result",
}
_BALANCES = {
    "current_assets": "current assets",
    "current_liabilities": "current liabilities",
    "assets": "assets",
    "liabilities": "liabilities",
    "equity": "(?:share|stock)(?:holder|owner)s? equity",
    "cash": "cash and (?:cash )?equivalents|cash(?! (?:in|out)?flow)",
    "inventories": "(?:merchandise )?inventor(?:y|ies)",
    "receivables": "(?:net )?(?:(?:trade )?accounts receivables?|trade receivables?|receivables)",
    "payables": "(?:accounts|trade) payables?",
    "plant": rf"(?:net )?{_PLANT}",
    "goodwill": "goodwill",
    "debt": "(?:short term and long term )?debt|borrowings",
    "backlog": "(?:order )?backlog|order book",
    "employees": "employees|staff|headcount|workforce|employ(?:s|ed)(?: people)?",
}
_BASES = {
    "adjusted": "adjusted|adj|non ?gaap|non ifrs|underlying|core",
    "constant_currency": "constant currenc(?:y|ies)|currency neutral|fx neutral|operational(?= |$)"
    "|(?:excluding|ex|stripping out) (?:the )?(?:(?:impact|effects?) of )?"
    "(?:foreign )?(?:currency|fx|exchange)",
    "organic": "organic(?:ally)?",
    "pro_forma": "pro ?forma",
    "diluted": "diluted|assuming dilution",
    "basic": "basic",
    "continuing": "continuing operations",
    "discontinued": "discontinued operations",
    "per_share": "(?:per|a) (?:common |ordinary )?share|per(?= (?:diluted|basic) (?:common )?share)",
    "margin": "margins?(?: percentage| rate)?"
    "|(?:as a )?(?:percent(?:age)?|pct) (?:of|to) (?:total )?(?:net )?(?:sales|revenues?)",
}
_MARKS = {
    # Either figure is called the company's, with or without its minorities.
    "attributable": r"attributable to (?!non|minorit|redeem|particip)(?:(?!per |diluted|basic)\w+ ?){1,7}",
    "reported": "(?:us )?gaap|as reported|statutory",
    "total": "totals?|consolidated|group|overall|worldwide|ww|company ?wide|combined|together|plus",
    "change": "changes?|growth|increase|decrease|variance|yoy|y y|year (?:on|over) year",
}
_NAMES = {**_BASES, **_MARKS, **_RESULTS, **_OUTLAYS, **_OTHER_FLOWS, **_BALANCES}
_WORD = re.compile("|".join([*(rf"(?P<{name}>{pattern})\b" for name, pattern in _NAMES.items()), r"[^\W_]+"]))


def _marked(*groups: dict[str, str]) -> frozenset[str]:
    return frozenset(f"@{name}" for group in groups for name in group)


RESULTS = _marked(_RESULTS) | {"@profit"}  # their sign matters
OUTLAYS = _marked(_OUTLAYS)  # printed with or without brackets, as the filer likes
BALANCES = _marked(_BALANCES)  # held on a day, not earned over a time
MEASURES = _marked(_RESULTS, _OUTLAYS, _OTHER_FLOWS, _BALANCES)
BASES = _marked(_BASES)
MARKS = _marked(_MARKS)
RECAST = frozenset({"@adjusted", "@constant_currency", "@organic", "@pro_forma"})  # not as reported
PROFITS = frozenset({"@profit", "@net_income", "@operating_income", "@pretax"})

# Not the usual stop words: "other", "before", "not" and "may" change what a figure is.
_IDLE = frozenset(
    """a an the of in on at for to by from with and as its their s is are was were be been has have had it
    report reported reports posted recorded generated booked delivered made came come stood reached
    totalled totaled held holds carried carries
    totalling totaling amounted numbered showed saw during ended ending fiscal company firm inc corp
    corporation plc ltd co com segment segments division business region category basis amount amounts
    unaudited dollars usd millions thousands billions million thousand billion percent pct percentage
    respectively compared versus vs against period""".split()  # noqa: SIM905
)
_ASIDE = re.compile(
    r"\((?:\d(?:, ?\d)*|[a-z]|note \d+\w?|loss(?:es)?|income|earnings|profit|expenses?|benefit|deficit|gains?"
    r"|used(?: in| for| by)?|provided by|decrease|increase|(?:\S+ )?in (?:thousand|[mb]illion)s[^)]*)\)"
    r"|\[\d+\]|, net(?: of [^,]*)?$|[,—–-] ?(?:net of|less) allowances?\b.*"
    r"|\bnet$|\bloss ?/ ?(?=income|earnings|profit)|/ ?loss\b"
)
# The names by which filers and analysts call one region.
_REGIONS = {
    "emea": "europe (?:the )?middle east (?:and )?africa",
    "latam": "latin american?",
    "apac": "asia pacific",
    "europe": "european",
    "america": "american",
    "asia": "asian",
    "africa": "african",
    "international": "intl",
    "us": "united states",
}
_REGION = re.compile("|".join(rf"\b(?P<{name}>{pattern})\b" for name, pattern in _REGIONS.items()))
_LOSS = re.compile(r"\b(?:loss(?:es)?|deficit|outflows?|used)\b", re.IGNORECASE)
_GAIN = re.compile(r"\b(?:income(?! tax)|earnings|profits?|gains?|inflows?|provided|generated)\b", re.I)


@lru_cache(maxsize=50_000)
def measure_terms(text: str) -> tuple[str, ...]:
    """In order, with "" for each word that says nothing of what is measured."""
    plain = _ASIDE.sub(" ", text.casefold().strip(" :")).replace("&", " and ").replace("%", " pct ")
    plain = " ".join(re.findall(r"[^\W_]+", plain.replace("u.s.", "us")))
    plain = _REGION.sub(lambda found: found.lastgroup or "", plain)
    return tuple(
        f"@{found.lastgroup}"
        if found.lastgroup
        else ""
        if found[0] in _IDLE
        else term_of(found[0]) or found[0]
        for found in _WORD.finditer(plain)
    )


def measure_words(text: str) -> frozenset[str]:
    return joined(frozenset(measure_terms(text)) - {""})


def joined(words: frozenset[str]) -> frozenset[str]:
    """With the terms that together name one measure made one, and no vague term beside an exact one."""
    if "@eps" in words or ("@per_share" in words and words & {"@profit", "@net_income"}):
        return words - {"@per_share", "@profit", "@net_income", "share"} | {"@eps"}
    if {"@profit", "@attributable"} <= words and not words & RESULTS - {"@profit"}:
        words |= {"@net_income"}
    return words - {"@profit"} if words & RESULTS - {"@profit"} else words


@lru_cache(maxsize=50_000)
def loss_wording(label: str) -> tuple[bool, bool]:
    """Whether a label calls its figure a loss, and whether brackets then mean a gain: "Loss (income)"."""
    outside = re.sub(r"\([^)]*\)", "", label)
    is_loss = bool(_LOSS.search(outside)) and not _GAIN.search(outside)
    return is_loss, is_loss and bool(_GAIN.search(label))
