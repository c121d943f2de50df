"""Claims and table rows, reworded so that they can be understood alone.

A claim borrows its subject from what stands before it, and as little else as it can: the facts of the
lead-in may rest on another source.
"""

import re
from collections.abc import Sequence
from itertools import zip_longest

from citewell.report.drafts import Claim
from citewell.text.figures.measures import MEASURES, measure_words
from citewell.text.words import MONTHS, STOP_WORDS

_PRONOUN = re.compile(
    r"(?:(?P<plain>It|He|She|They)|(?P<possessive>Its|His|Her|Their)|This|That|These|Those) "
)
_OPENING = r"(?:(?:In|On|By|At|Since|During|Last|However|Meanwhile|Also|Today)\b[^,]{0,25}, )?"
_REFERENCE = re.compile(
    rf"{_OPENING}(?P<words>(?P<plain>[Ii]t|[Hh]e|[Ss]he|[Tt]hey)|(?P<possessive>[Ii]ts|[Hh]is|[Hh]er"
    rf"|[Tt]heir)"
    r"|(?P<company>[Tt]he (?:company|firm|group|business))(?=['’]s | (?:is|was|has|had|will|also|now"
    r"|\w+ed|\w+s) )"
    r"|(?P<pointer>This|That|These|Those))(?=[ '’])"
)
_FIRM_ACTS = re.compile(
    r"It (?:also )?(?:paid|bought|repurchased|returned|spent|expects|plans|guides|said|says|sold|opened|ended"
    r"|employ(?:s|ed)|holds|held|reported|booked|issued|raised|cut|delivered|operates|owns)\b"
)
_EMPTY_IT = re.compile(r"It (?:is|was|remains|seems|appears)(?: \w+){0,2} (?:that|whether)\b|It is \w+ to ")
_VERB = (
    r"(?:is|was|are|were|has|have|had|will|can|may|makes?|made|sells?|sold|bought|builds?|built|won"
    r"|grew|rose|fell"
    r"|runs|ran|owns|employs|operates|designs|supplies|provides|offers|plans|expects|remains|holds"
    r"|held|took|paid"
    r"|became|began|lost|said|says|spent|stood|leads|led|[a-z]{3,}ed)"
)
_SUBJECT = re.compile(
    rf"{_OPENING}(?P<words>[\w&.'’-]+(?: [\w&.'’-]+){{0,6}}?)(?:, [^,]+,)?(?: (?:also|now|still"
    rf"|\w+ly))? {_VERB}\b"
    r"(?! (?:is|was|are|were|has|rose|fell|grew)\b)"
)
_NAME = re.compile(r"\b[A-Z][\w&-]*(?: [A-Z][\w&-]*)*")
_OWNER = re.compile(rf"({_NAME.pattern})['’]s\b")
_NOT_A_COMPANY = re.compile(
    r"\b(?:Revenue|Turnover|Profit|Income|Growth|Demand|Output|Production|Debt|Cash|Management"
    r"|Headcount|Spending"
    r"|Inflation|Competition|Authority|Commission|Court|Ministry|Agency|Mr|Ms|Dr|There|Today|Last|Next"
    rf"|{'|'.join(MONTHS)})\b"
    r"|^\w+(?:s|ing)$"
)
_POINTS_AT_ALL = re.compile(
    rf"(?:{_VERB}|also|means|meant|reflects|gives|gave|left|came|compares|would|could) "
)
_SHORTEST_SENTENCE = 5  # words


def leans_back(text: str) -> bool:
    """Whether it opens with a pronoun, and so needs the sentence before it."""
    return _PRONOUN.match(text) is not None


def statement_of(claim: Claim) -> str:
    if claim.columns:
        row = labelled(claim.columns, claim.text.split(" | "))
        owner = _owner(claim.lead_in if claim.lead_in.endswith(":") else "") or _owner(claim.heading)
        return f"{owner}: {row}" if owner and owner not in row else row
    if (reference := _REFERENCE.match(claim.text)) and not _EMPTY_IT.match(claim.text):
        return _resolved(claim, reference)
    return _item(claim) if claim.lead_in.endswith(":") else claim.text


def labelled(columns: Sequence[str], cells: Sequence[str]) -> str:
    """A table row, with each cell beside its header."""
    pairs = ((column.strip(), cell.strip()) for column, cell in zip_longest(columns, cells, fillvalue=""))
    return "; ".join(f"{column}: {cell}" if column else cell for column, cell in pairs if cell) + "."


def _resolved(claim: Claim, reference: re.Match[str]) -> str:
    before, after = claim.text[: reference.start("words")], claim.text[reference.end() :]
    if reference["pointer"]:
        if _POINTS_AT_ALL.match(after.lstrip()):
            return f"{claim.lead_in} {claim.text}".strip()
        names = [name for name in _names(claim.lead_in) if name not in claim.text][:2]
        noun = re.match(rf"(?: [\w-]+){{1,3}}?(?= {_VERB}\b)", after)
        if names and noun:
            return f"The{noun[0]} involving {' and '.join(names)}{after[noun.end() :]}"
        return claim.text
    if reference["company"]:
        subject = _company(claim.lead_in) or _owner(claim.heading)
    elif _REFERENCE.match(claim.lead_in) or not claim.lead_in:
        subject = _owner(claim.heading) or (not reference["possessive"] and _subject(claim.lead_in)) or ""
    elif not (subject := (reference["possessive"] and _owner(claim.lead_in)) or _subject(claim.lead_in)):
        return f"{claim.lead_in} {claim.text}" if _names(claim.lead_in) else claim.text
    # "It paid a dividend" is about the firm, even after a sentence about its cash flow.
    if not subject or (_FIRM_ACTS.match(claim.text) and measure_words(subject) & MEASURES):
        return claim.text
    return before + subject + ("'s" if reference["possessive"] else "") + after


def _subject(sentence: str) -> str:
    match = _SUBJECT.match(sentence)
    words = re.sub(r" \w+n['’]t\b.*", "", match["words"]) if match else ""
    return "" if words in ("It", "He", "She", "They", "This", "That", "These", "Those", "There") else words


def _names(text: str) -> list[str]:
    """Those that could be a company's: not a date, a place or a common word that starts a sentence."""
    found = (name for name in _NAME.finditer(text) if not text[: name.start()].endswith((" in ", " at ")))
    names = (
        re.sub(r"^(?:The|In|On|By) ", "", name[0]) for name in found if name.start() or _opens(text, name[0])
    )
    return [name for name in names if name.lower() not in STOP_WORDS and not _NOT_A_COMPANY.search(name)]


def _opens(text: str, name: str) -> bool:
    return _subject(text) == name or text.startswith((f"{name}'s", f"{name}’s"))


def _owner(text: str) -> str:
    """The one name that it is about, as in "Norvik's results"."""
    owners = _OWNER.findall(text)
    return owners[0] if len(owners) == 1 and owners[0] in _names(text) else ""


def _company(lead_in: str) -> str:
    """Only when there is no other that "the company" could be."""
    names = _names(lead_in)
    is_person = re.search(
        r"\b(?:said|says|joined|founded|leads|led|chief|founder|director|he|she)\b", lead_in
    )
    return names[0] if len(names) == 1 and _opens(lead_in, names[0]) and not is_person else ""


def _item(claim: Claim) -> str:
    has_verb = re.search(rf" {_VERB}\b", claim.text)
    if not claim.text[:1].islower() and (has_verb or len(claim.text.split()) >= 2 * _SHORTEST_SENTENCE):
        owner = _owner(claim.lead_in) or _company(claim.lead_in)
        return f"{owner}: {claim.text}" if owner and not _names(claim.text) else claim.text
    # Only the last clause introduces the list, and no one item answers for how many there are.
    first, *later = re.split(r";|,? (?:and|but) (?=" + _VERB + r"\b)", claim.lead_in)
    clause = f"{_subject(first)} {later[-1].strip()}".strip() if later else first
    clause = re.sub(
        r"\b(?:two|three|four|five|six|seven|eight|nine|ten|the following) (?=(?:\w+ )?\w+s:)", "", clause
    )
    return f"{clause} {claim.text}"
