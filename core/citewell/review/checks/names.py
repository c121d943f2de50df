"""Names that no cited page has."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from citewell.documents.compose import identity_of
from citewell.report.drafts import Claim
from citewell.report.verdicts import Route
from citewell.review.inferences import is_ordinary
from citewell.review.passages.excerpts import Excerpt
from citewell.review.passages.page_index import PageIndex, once_a_page
from citewell.review.reviewer import Objection
from citewell.text.words import MONTHS, SHORT_MONTHS, STOP_WORDS, term_of, terms

_CAPITAL = r"[A-ZÀ-ÖØ-ÞĆČĐİŁŚŞŠŹŻŽ]"
_NAME_WORD = rf"(?:(?:[A-Z]\.){{2,}}|{_CAPITAL}[\w\u0300-\u036f]*)"
NAME = re.compile(rf"(?<!\w){_NAME_WORD}(?:[ -]{_NAME_WORD})*")
_LONG_NAME = re.compile(
    rf"(?<!\w){_NAME_WORD}(?:(?:[ -]|,? (?:of|and|for|on|the|&)(?: the)? ){_NAME_WORD}){{1,9}}"
)
_STARTS = re.compile(r"(?:^|[.!?:|;]\W*\s|[\"“‘(]|\s')\W*$")
_NOT_NAMES = frozenset(
    terms(
        " ".join([*MONTHS, *SHORT_MONTHS])
        + """ monday tuesday wednesday thursday friday saturday sunday mr
        mrs ms dr prof professor sir dame lord saint st jr sr president chief executive officer director
        chair chairman minister prime secretary senator governor general king queen ceo cfo coo cto inc
        ltd plc llc corp corporation co company group holdings limited gmbh ag sa nv q h fy usd eur gbp
        jpy chf cad aud ebitda ebit eps gdp ipo yoy cagr ai tv mw gw kw mwh gwh kwh twh ii iii iv north
        south east west northern southern eastern western central national international university city
        county state river street gaap ifrs"""
    )
)
_SAME_PLACE = [
    names.split(",")
    for names in (
        "us,usa,united states,america,american,americans",
        "uk,united kingdom,britain,british,england,english",
        "eu,european union,europe,european",
        "netherlands,dutch,holland",
        "asia,asian",
        "france,french",
        "spain,spanish",
        "denmark,danish",
        "switzerland,swiss",
        "ireland,irish",
        "wales,welsh",
        "poland,polish",
        "finland,finnish",
        "greece,greek",
        "norway,norwegian",
        "scotland,scottish,scots",
        "philippines,filipino",
        "thailand,thai",
        "soviet,ussr",
    )
]
_ENDING = re.compile(r"(?:ians?|eans?|ans?|ese|ish|ic|ia|ey|en|um|[aeiony])$")
_NO_NAME_ENDING = re.compile(r"(?:s|ing|ly|ed)$")
_UNNAMED = re.compile(r"\b(?:he|she|his|her|it|its|they|their|we|our|the (?:company|firm|group))\b", re.I)
_FORMULA = re.compile(r"[A-Z][²³]|(?=.*[a-z])(?:[A-Z][a-z]?\d?){2,}")  # as in "TiO2"
# What follows a sentence's first word only if that is a name: 's, a firm's suffix, or what firms do.
_AFTER_A_NAME = re.compile(
    r"['’]s | (?:Inc|Ltd|Corp|Corporation|Group|Holdings|GmbH|plc|(?:(?:has|had|also) )?(?:opened|acquired"
    r"|bought|announced|launched|founded|hired|appointed|signed|sued|unveiled|employs|owns|operates"
    r"|makes|sells))\b"
)
_LONGEST_ISSUER = 20  # characters at the start of a title
_SHORT_PAGE = 250  # words; a passage cut from a longer text may have left its subject's name behind


@dataclass(frozen=True)
class _Names:
    """The capitalised words of a text, folded."""

    words: frozenset[str]
    roots: frozenset[str]  # "Italy" and "Italian" share one
    acronyms: frozenset[str]  # that its longer names could have
    certain: frozenset[str]  # capitalised in the middle of a sentence


def check_names(claim: Claim, statement: str, excerpts: Sequence[Excerpt]) -> list[Objection]:
    if not excerpts:
        return []
    missing = [name for name in NAME.finditer(claim.text) if _is_missing(name, claim, excerpts)]
    if not missing:
        return []
    is_subject = missing[0].start() == 0
    if (is_subject or not _names_subject(claim, excerpts)) and all(
        _leaves_unnamed(each, statement, is_subject) for each in excerpts
    ):
        return []
    spans = tuple((name.start() + _article(name[0]), name.end()) for name in missing)
    listed = ", ".join(dict.fromkeys(f"“{claim.text[start:end]}”" for start, end in spans))
    return [Objection(Route.NAMES, f"No cited page names {listed}.", words=spans)]


def _is_missing(name: re.Match[str], claim: Claim, excerpts: Sequence[Excerpt]) -> bool:
    words = re.split("[ -]", re.sub(r"(?<=[A-Z]{2})s\b", "", name[0]))
    if _is_gloss(name, claim.text):
        return False
    if _STARTS.search(claim.text[: name.start()]) and not _opens_with_name(name, claim, excerpts):
        words = words[1:]
    telling = [word for word in words if _is_telling(word)]
    absent = [word for word in telling if not any(_has(each, word) for each in excerpts)]
    if not absent or any(_has_other_form(each, name, claim.text) for each in excerpts):
        return False
    if absent == telling or any(_has_rival(each, words, absent) for each in excerpts):
        return True
    # "Marine pumps" on the page is no short form of "Kestrel Marine".
    written = {word for each in excerpts for word in _names_of(each.index).words}
    opens = not name.start() and absent[0] == _acting_name(claim.text)
    return opens and written.isdisjoint(map(_folded, telling))


def _is_gloss(name: re.Match[str], text: str) -> bool:
    """A label such as "Market Share:" before a sentence, or an acronym in brackets after its words."""
    before, after = text[: name.start()], text[name.end() :]
    is_label = not before and " " in name[0] and after.startswith(": ")
    return is_label or (before.endswith("(") and after.startswith(")") and name[0].rstrip("s").isupper())


def _is_telling(word: str) -> bool:
    stems = terms(word)
    if _FORMULA.fullmatch(word):
        return False
    if _folded(word) == "us" and word.isupper():
        return True
    return len(word) > 1 and bool(stems) and stems[0] not in _NOT_NAMES


def _opens_with_name(name: re.Match[str], claim: Claim, excerpts: Sequence[Excerpt]) -> bool:
    """Whether a capital that starts a sentence is a name's too."""
    first = re.split("[ -]", name[0])[0]
    if not first[1:].islower() or _folded(first) in _names_in(f"{claim.lead_in}\n{claim.text}").certain:
        return True
    if _acting_name(claim.text[name.start() :]) and not any(_has(each, first) for each in excerpts):
        return True
    following = re.match(r"(?:['’]s)? (\w+)", claim.text[name.start() + len(first) :])
    if not following or _NO_NAME_ENDING.search(first) or not term_of(first):
        return False
    # The page has a name in the very same place.
    slot = re.compile(rf"({_NAME_WORD})(?:['’]s)? {re.escape(following[1])}\b")
    own = _names_in(claim.text).words
    return following[1].lower() not in STOP_WORDS - {"is", "was", "has", "had", "will"} and any(
        _folded(rival) in _names_of(each.index).certain - own and _is_telling(rival)
        for each in excerpts
        for position in each.positions[:1]
        for rival in slot.findall(each.index.sentences[position].text)
    )


def _acting_name(sentence: str) -> str:
    """Its first word, if what follows shows that to be a name's."""
    if not (name := NAME.match(sentence)):
        return ""
    first, *rest = name[0].split(" ")
    if not first.isalpha() or is_ordinary(first) or not _is_telling(first) or _NO_NAME_ENDING.search(first):
        return ""
    is_longer_name = bool(rest) and rest[0].istitle() and _is_telling(rest[0])
    return first if is_longer_name or _AFTER_A_NAME.match(sentence, len(first)) else ""


def _has(excerpt: Excerpt, word: str) -> bool:
    source, folded = excerpt.evidence.source, _folded(word)
    stems = [stem for stem in terms(word) if len(stem) > 1 or not word.isalpha()]
    lettered = word.isalpha() or "." in word
    if stems and lettered and "." not in word and all(excerpt.index.holders(stem) for stem in stems):
        return True
    if len(folded) > 3 and folded in _folded(source.url.partition("//")[2].partition("/")[0]):
        return True
    for names in (_names_of(excerpt.index), _names_in(source.title)):
        if folded in names.words or (word.isupper() and folded in names.acronyms):
            return True
        if lettered and _root(folded) in names.roots:
            return True
    return folded in map(_folded, source.title.split()) or (
        not lettered
        and re.search(rf"\b{re.sub(r'(?<=[A-Za-z])(?=[0-9])', '[ -]?', word)}\b", excerpt.text, re.I)
        is not None
    )


def _has_other_form(excerpt: Excerpt, name: re.Match[str], text: str) -> bool:
    """Its acronym, the words or the issuer that it abbreviates, or another name of the same country."""
    names = _names_of(excerpt.index)
    if _folded(name[0]) in names.words:  # written as one word
        return True
    around = (each[0] for each in _LONG_NAME.finditer(text) if each.start() <= name.start() < each.end())
    if any(acronym in names.words for long in around for acronym in _acronyms(long)):
        return True
    if name[0].isupper() and len(short := _folded(name[0])) > 2:
        spelled = r"[\w'’]*[ -](?:(?:of|and|for|the) )*".join(map(re.escape, short))
        if re.search(rf"\b{spelled}", excerpt.text, re.I):
            return True
    ticker = ".*".join(_folded(name[0])) if re.fullmatch(r"[A-Z]{2,5}", name[0]) and not name.start() else ""
    identity = identity_of(excerpt.evidence.page)
    if ticker and re.match(ticker, _folded(identity.issuer or identity.title[:_LONGEST_ISSUER])):
        return True
    own = f" {' '.join(map(_folded, name[0].split()))} "
    forms = (form for place in _SAME_PLACE if any(f" {each} " in own for each in place) for form in place)
    return any(names.words.issuperset(form.split()) for form in forms)


def _has_rival(excerpt: Excerpt, words: Sequence[str], absent: Sequence[str]) -> bool:
    """Whether the passage has another word in place of the absent one, rather than a short form."""
    for theirs in NAME.findall(excerpt.text):
        others = re.split("[ -]", theirs[_article(theirs) :])
        own = words[-len(others) :]
        if len(others) == len(own) > 1:
            changed = [(a, b) for a, b in zip(own, others, strict=True) if _folded(a) != _folded(b)]
            if len(changed) == 1 and changed[0][0] in absent:
                mine, other = changed[0]
                is_certain = _folded(other) in _names_of(excerpt.index).certain
                is_name = (is_certain and _is_telling(other)) or other == _acting_name(theirs)
                if is_name and mine[0] != other[0] and other not in words:
                    return True
    return False


def _names_subject(claim: Claim, excerpts: Sequence[Excerpt]) -> bool:
    """Whether a page has the name that opens the claim, so that its "it" cannot stand for a missing one."""
    subject = NAME.match(claim.text)
    if not subject:
        return False
    words = {_folded(word) for word in subject[0].split() if _is_telling(word)}
    return bool(words) and any(words <= _names_of(each.index).words for each in excerpts)


def _leaves_unnamed(excerpt: Excerpt, statement: str, is_subject: bool) -> bool:
    sentences = excerpt.index.sentences
    if len(sentences) > _SHORT_PAGE or sum(sentence.words for sentence in sentences) > _SHORT_PAGE:
        return False
    closest = sentences[excerpt.positions[0]].text
    rivals = set(_names_in(closest).certain)
    if is_subject:  # the page's "it" stands for a subject that it has already named
        earlier = (each.text for each in sentences[: excerpt.positions[0] + 1])
        rivals.update(_folded(name) for text in earlier if (name := _acting_name(text)))
    rivals -= _names_in(statement).words
    return bool(_UNNAMED.search(closest)) and not any(_is_telling(word) for word in rivals)


@once_a_page
def _names_of(index: PageIndex) -> _Names:
    return _names_in("\n".join(sentence.text for sentence in index.sentences))


def _names_in(text: str) -> _Names:
    written, certain = set(), set()
    for name in NAME.finditer(text):
        words = re.split("[ -]", name[0])
        written.update(words)
        before = text[max(0, name.start() - 2) : name.start()]
        certain.update(words if re.fullmatch(r"[\w,] ", before) else words[1:])
    folded = frozenset(map(_folded, written))
    acronyms = frozenset(each for long in set(_LONG_NAME.findall(text)) for each in _acronyms(long))
    return _Names(folded, frozenset(map(_root, folded)), acronyms, frozenset(map(_folded, certain)))


def _acronyms(name: str) -> set[str]:
    words = re.findall(r"\w+", name)
    spellings = ("".join(word[0] for word in words if word[0].isupper()), "".join(word[0] for word in words))
    return {
        letters[start:end].lower()
        for letters in spellings
        for start in range(len(letters))
        for end in range(start + 2, len(letters) + 1)
    }


def _root(word: str) -> str:
    root = _ENDING.sub("", word.removesuffix("y") if word.endswith("any") else word)
    return root if len(root) > 2 else word


def _article(name: str) -> int:
    """The length of a leading "The" or "In"."""
    first, space, _ = name.partition(" ")
    return len(first) + 1 if space and first.istitle() and first.lower() in STOP_WORDS else 0


def _folded(word: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", word.casefold())))
