"""What a claim leaves out that a model overlooks: a figure's basis or segment, a limit, or who spoke."""

import re
from collections.abc import Iterator, Sequence
from itertools import permutations

from citewell.report.drafts import Claim
from citewell.report.verdicts import Route
from citewell.review.passages.excerpts import Excerpt
from citewell.review.reviewer import Objection
from citewell.text.figures.amounts import Amount, agrees, amounts_in
from citewell.text.figures.periods import periods_in
from citewell.text.words import terms


def _words(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{alternatives})(?!\w)", re.I)


_ADJUSTED = (
    r"(?<!seasonally )adjusted|non-GAAP|non-IFRS|underlying|pro[ -]forma|normali[sz]ed|organic(?:ally)?"
    r"|excluding|excl\.|constant[ -](?:currenc\w+|exchange rates?)|currency[ -]neutral|local currenc\w+"
    r"|before (?:exceptional|special|one-off|non-recurring)"
)
# For each basis: how a page gives it, and how a claim may keep it.
_BASES = [
    (
        _words(_ADJUSTED),
        _words(
            rf"{_ADJUSTED}|adj|core|ex|exclud\w+|without|before|strip\w+|aside|apart from|outside|currency"
            r"|FX|operational\w*|like-for-like|comparable basis|net of|leaving out"
        ),
    ),
    (
        _words(r"sequential(?:ly)?|(?:quarter|month)[ -](?:on|over)[ -](?:quarter|month)"),
        _words(
            r"sequential\w*|previous|prior|preceding|last|on the month|monthly|[qm]/?o?[qm]|from|than"
            r"|above|below"
        ),
    ),
    (
        re.compile(r"\bper (?:capita|head|unit|[£$€] ?\w+)"),
        re.compile(r"\b(?:per|each|capita|a head|average|intensity|efficien)|/", re.I),
    ),
    (_words(r"annuali[sz]ed|run[ -]rate"), _words(r"annual\w*|run[ -]rate|a year|per year|yearly|pace")),
]
_SEGMENT = re.compile(
    r"(?P<name>(?!Reportable|Operating|Business)(?:[\w&-]+ ){1,4})(?i:segment|division|region)\b"
)
_WHOLE_FIRM = _words(r"consolidated|group|enterprise|company")
_QUARTER = _words(r"quarter(?:ly)?(?! of (?:the|all|its)\b)|Q[1-4]|three (?:and \w+ )?months")
_YEAR_SO_FAR = _words(
    r"full[ -]year|year[ -]to[ -]date|first half|(?:first )?(?:six|nine|2[4-8]|3[6-9]|40)[ -](?:months?"
    r"|weeks?)"
)
_ON_THE_YEAR = _words(r"year[ -](?:ago|earlier|on|over)|(?:last|prior|previous) year|y/?o?y")
_FEW = re.compile(
    r"\b(?:some|several|a few|a handful of|a minority of|certain|many) $"
    r"|^(?:in|among) (?!.*(?:year|month|week|term|word|respect)s, )"
    r"(?:[a-z-]+ ){0,3}(?:[a-z]{3,}s|mice|men|women|children), $"
)
_ONLY = re.compile(r",? (?:(?:but )?only|unless|except|if|provided that|subject to) [^,;]+")
_SAYS = (
    r"(?:said|says|told|stated|noted|added|explained|reported|announced|warned|credited|described|\w+ed that)"
)
_PARENTHESIS = re.compile(r"\([^()]*\)")


def check_qualifiers(claim: Claim, statement: str, excerpts: Sequence[Excerpt]) -> list[Objection]:
    """Objects only if no other sentence of the excerpts says as much of the claim plainly."""
    wanted = set(terms(statement))
    # The line that introduces a list may hold its items' qualifier.
    said = f"{claim.lead_in if claim.lead_in.endswith(':') else ''} {statement}"
    cuts: list[tuple[int, set[Amount], Objection]] = []
    plain: list[tuple[int, set[Amount]]] = []
    for excerpt in excerpts:
        for position in excerpt.telling:
            sentence = excerpt.index.sentences[position]
            shared = len(wanted.intersection(terms(sentence.text)))
            figures = _confirmed(statement, sentence.text)
            cut = next(_bases(said, statement, sentence.text), None) or _trimmed(claim.text, sentence.text)
            cut = cut or (_setting(claim, said, excerpt, position) if figures else None)
            if cut and sentence.header is None:
                reason = f"The passage says “{cut.strip(' ,.;')}”, which the claim leaves out."
                objection = Objection(Route.QUALIFIER, reason, passages=(excerpt.passage(position),))
                cuts.append((shared, figures, objection))
            else:
                plain.append((shared, figures))
    return [
        objection
        for shared, figures, objection in cuts
        if not any(more >= shared and others >= figures for more, others in plain)
    ][:1]


def check_speaker(claim: Claim, statement: str, excerpts: Sequence[Excerpt]) -> list[Objection]:
    """In a transcript, the one whom the claim names must have said the closest sentence."""
    excerpt = excerpts[0]
    if not excerpt.telling or not (speaker := excerpt.index.sentences[excerpt.telling[0]].speaker):
        return []
    named = {
        each: found
        for each in excerpt.index.speakers
        if " " in each
        and (
            found := re.search(
                rf"\b{re.escape(each.split()[-1])}\b(?= .{{0,40}}?{_SAYS}| {_SAYS}|,)", claim.text, re.I
            )
        )
    }
    if not named or speaker in named:
        return []
    # An introduction may hold the claim's name and title, and so come first.
    others = terms(" ".join(named))
    if set(others) & set(terms(excerpt.index.sentences[excerpt.telling[0]].text)):
        later = [excerpt.index.sentences[at].speaker for at in excerpt.telling[1:2]]
        if not later or (speaker := later[0]) in named:
            return []
    name = min(named)
    reason = f"The closest passage is spoken by {speaker}, not by {name}."
    return [Objection(Route.QUALIFIER, reason, (named[name].span(),), excerpt.passages[:1])]


def _trimmed(claim: str, sentence: str) -> str | None:
    """The limit that was cut from one end of a copied sentence."""
    before, copied, after = sentence.lower().partition(claim.lower().rstrip("."))
    limit = copied and (_FEW.search(before) or _ONLY.match(after))
    return limit[0] if limit else None


def _setting(claim: Claim, said: str, excerpt: Excerpt, position: int) -> str | None:
    """What narrows a figure from outside its clause: a segment, a part of a year, the sentence before."""
    sentences = excerpt.index.sentences
    sentence = sentences[position]
    heading = "" if sentence.heading is None else sentences[sentence.heading].text
    segment, known = _SEGMENT.match(heading), set(terms(f"{said} {claim.heading} {claim.lead_in}"))
    if segment and known.isdisjoint(terms(segment["name"])) and not _WHOLE_FIRM.search(sentence.text):
        return heading
    is_dated = _QUARTER.search(sentence.text) or _YEAR_SO_FAR.search(sentence.text)
    dated = sentence.text if is_dated else heading
    for ours, theirs in permutations((_QUARTER, _YEAR_SO_FAR)):
        other = theirs.search(dated)
        if other and ours.search(said) and not theirs.search(said) and not ours.search(dated):
            return other[0]
    before = (
        sentences[position - 1].text
        if position and re.match(r"(?:This|That) (?:is|was)", sentence.text)
        else ""
    )
    return next(
        (cue[0] for basis, kept in _BASES if (cue := basis.search(before)) and not kept.search(said)), None
    )


def _bases(said: str, statement: str, sentence: str) -> Iterator[str]:
    given = _amounts(sentence)
    for claimed in _amounts(statement):
        scopes = [_scope(sentence, given, each) for each in given if agrees(claimed, each)]
        for basis, kept in _BASES if scopes else ():
            cues = [basis.search(scope) for scope in scopes]
            is_kept = kept.search(_ON_THE_YEAR.sub("", said).replace("from a ", ""))
            if all(cues) and cues[0] and not is_kept:
                yield cues[0][0]


def _scope(sentence: str, amounts: Sequence[Amount], amount: Amount) -> str:
    """The words that may qualify one figure: its brackets or else its clause, and how the sentence opens."""
    for aside in _PARENTHESIS.finditer(sentence):
        if aside.start() < amount.start < aside.end():
            return aside[0]
    outside = _PARENTHESIS.sub(lambda aside: " " * len(aside[0]), sentence)
    others = [each for each in amounts if each is not amount and outside[each.start] != " "]
    start = max((each.end for each in others if each.end <= amount.start), default=0)
    end = min((each.start for each in others if each.start >= amount.end), default=len(sentence))
    breaks = r";|, | (?:and|or|but|while|whereas|compared|versus) "
    before = re.split(breaks, outside[start : amount.start])
    after = re.split(breaks, outside[amount.end : end])
    opening = (
        outside.partition(", ")[0] if re.match(r"Excluding|On an? |At constant|In constant", outside) else ""
    )
    trailing = after[1] if len(after) > 1 and end == len(sentence) and after[1].startswith("exclud") else ""
    return " ; ".join([opening, before[-1], after[0], trailing])


def _confirmed(statement: str, sentence: str) -> set[Amount]:
    given = _amounts(sentence)
    return {ours for ours in _amounts(statement) if any(agrees(ours, theirs) for theirs in given)}


def _amounts(text: str) -> list[Amount]:
    return amounts_in(text, periods_in(text))
