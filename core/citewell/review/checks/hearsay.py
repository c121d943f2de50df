"""Claims that state as fact what a page only mentions: a rumour, myth, question or condition.

These are the plainest frames, which bind every reviewer. Those in other words are left to its model.
"""

import re
from collections import Counter
from collections.abc import Sequence

from citewell.report.drafts import Claim
from citewell.report.verdicts import Route
from citewell.review.passages.excerpts import Excerpt
from citewell.review.reviewer import Objection
from citewell.text.words import terms

_TALK = (
    r"rumou?rs?|myths?|misconceptions?|hoax(?:es)?|speculation|allegations?|accusations?|gossip|fallacy"
    r"|urban legend|conspiracy theory|(?:false|unverified|unconfirmed|viral|baseless) (?:claim"
    r"|report|post|story)s?"
)
# These govern everything that follows them in the sentence.
_OPENS = re.compile(
    rf"\b(?:{_TALK})\b(?:(?: [\w'’-]+){{0,6}}? that\b| ?\d* ?[:–—]| (?:says?|suggests?|has it|holds?"
    rf"|claims?|of)\b)"
    r"|\b(?:alleg(?:es?|ed|ing) that|alleg(?:es|ing)|speculat(?:es?|ed|ing)|(?:falsely|wrongly"
    r"|mistakenly) (?:claim|believ|sa[iy]|stat|report|think)\w*"
    r"|it is (?:often|sometimes) (?:said|claimed)|you may have heard|word is|legend has it"
    r"|(?:some|many|critics|opponents|posts|users)(?: \w+){0,3} (?:claim(?:ed)?|would have you believe)"
    r"|(?:some|many) people (?:still )?(?:believe|think)|no (?:evidence|proof) (?:that|to suggest)"
    r"|(?:asked|asks?|wonder(?:ed|s)?|unclear|unknown|not (?:clear|known|say)|(?:investigating"
    r"|examining)) whether)\b"
    r"|^\W*(?:suppose|imagine|hypothetically|in a hypothetical|let['’]s (?:say|assume)|assume)\b"
    r"|^\W*(?:claim|fiction|false|assumption|hypothesis|target|goal|aim|ambition|objective|condition"
    r"|(?:\w+ ){0,2}(?:scenario|case))(?: \w{1,5})?:"
    r"|^\W*(?:in|under) (?:[\w'’-]+ ){1,4}(?:scenario|case|simulation|stress test),"
    r"|according to (?:\w+ ){0,2}(?:critics|opponents|plaintiffs?|short[ -]sellers?|lawsuit|complaint"
    r"|posts?)",
    re.I,
)
# These govern only the few words after them.
_HEDGES = re.compile(
    r"\b(?:allegedly|supposedly|purportedly|reportedly|rumou?red|alleged|(?:is|are|was|were) said to"
    r"|(?:accus(?:ed|es)|suspected)(?: [\w'’-]+){0,4}? of)\b",
    re.I,
)
_CLOSES = re.compile(
    rf"(?:, according to (?:\w+ ){{0,3}}(?:{_TALK})|, (?:or so|[\w ]{{0,30}} alleges?\b)"
    rf"|\b(?:is|was|remains) (?:\w+ ){{0,3}}(?:{_TALK})\W*$)",
    re.I,
)
_CONDITION = re.compile(
    r"(?:^\W*(?:If|Had|Should|Were|Unless|Until)|\b(?:if|unless|provided that|assuming)) (?P<words>[^,;]+)"
)
_YES_OR_NO = re.compile(
    r"\W*(?:(?:so|but|and),? )?(?:is|are|was|were|do|does|did|has|have|will|would|can|could|should|might)\b",
    re.I,
)
_SUPPOSES = re.compile(r"(?:Suppose|Imagine|Picture an?|Assume) ")
_QUIZ = re.compile(r"\W*(?:fact or fiction|true or false)\W*$", re.I)
_PRESUPPOSES = re.compile(r"\b(?:who|whom|whose|what|which|when|where|why|how)\b|[,;:–—]", re.I)
_CONFIRMS = re.compile(r"\b(?:confirm(?:ed|s)|admit(?:ted|s)|(?:proved|are|is|were|was|to be) true)\b", re.I)
_NEGATION = re.compile(r"\b(?:not|never|no|neither|nobody|declined|refused|yet to)\b|n['’]t\b", re.I)
_LOOKS_BACK = re.compile(
    rf"^\W*(?:(?:but|or) )?(?:(?:this|that|it)\b(?:, at least,)? ?(?:is|was|remains|['’]s)(?:"
    rf" [\w-]+){{0,4}} (?:{_TALK})\b(?! that)"
    rf"|(?:this|that|these|those|such) (?:[\w-]+ )?(?:{_TALK})\b|so (?:goes|runs|says) the"
    rf"|so the (?:story|{_TALK}) goes|(?:the|this|that) (?:claim|report|story|rumou?r)s? [\w ]{{0,20}}"
    r"(?:unconfirmed|unverified|(?:not|n['’]t) be(?:en)? (?:independently )?(?:verified|confirmed))"
    r"|there (?:is|was) no such\b"
    r"|(?:false|wrong|not so|not true|nonsense)\W*$|so (?:say|said|says|claims?|claimed|argue[sd]?|ran"
    r"|went)\b"
    r"|(?:none of )?(?:this|that|it|these|those)\b(?:, at least,)? (?:(?:is|was|are|were) (?:what"
    r"|the (?:\w+ )?"
    r"(?:claim|story|view|theory|plan|hope|idea|aim|goal|target|promise|pitch|fear|assumption|headline))\b"
    r"|(?:\w+ )?(?:(?:is|was|are|were|proved|turned out)(?: \w+){0,3} (?:false|untrue|wrong|mistaken"
    r"|incorrect"
    r"|fabricated|invented|not true|not the case)|(?:never|did not) happen\w*)|(?<=of \w{4} )is true)"
    r"|\((?:only )?\d+ ?(?:%|per ?cent)(?: (?:dis)?agree|\)$))",
    re.I,
)
# What a heading, or the line that introduces a list, makes of all that stands under it.
_FRAME = re.compile(
    rf"\b(?:{_TALK}|fiction|falsehoods?|misinformation|debunk\w*|fake|untrue|alleg\w+|hypothe\w+"
    r"|scenarios?|what[ -]if"
    r"|(?:bear|bull|worst|best|downside|upside|stress)[ -](?:case|test)s?|critics?|sceptics?|skeptics?"
    r"|opponents"
    r"|false|not true|none of|wrong\w*|incorrect\w*|mistaken\w*|erroneous\w*|withdrawn|retract\w+|denie[sd]"
    r"|un(?:verified|confirmed|proven|founded)|(?:did|has|have|could) not (?:\w+ )?(?:happen|verif"
    r"|confirm|find)\w*"
    r"|survey statements|whether|imagine|suppose|assum\w+|if|unless|only when|(?:following|these) conditions"
    r"|conditions (?:are|for|precedent)|criteria|(?:following|these|such|the|their|his|her) claims?"
    r"|claim(?:s|ed) that|(?P<aim>targets?|goals?|ambitions?|aims?|objectives?|(?:by|in) 20[3-9]\d))\b",
    re.I,
)
_IS_PAST = re.compile(r"\b(?:was|were|had|rose|fell|grew|cut|met|made|(?<!is )(?<!are )(?<!be )\w{3,}ed)\b")
_RATED_FALSE = re.compile(
    r": (?:mostly )?(?:false|untrue|misleading|myth|unproven|incorrect|not met|missed)[;.]", re.I
)
_MODAL = re.compile(r"\b(?:may|might|could|would|if)\b")
_ANSWER = re.compile(
    r"\W*(?:the )?(?:facts?|reality|truth|in fact|in reality|actually|verdict|however|but)\b", re.I
)
_KEPT = re.compile(
    rf"\b(?:{_TALK}|rumou?red|alleg\w+|accus\w+|speculat\w+|suspect\w*|reportedly|supposed\w*|purported\w*"
    r"|claim(?:s|ed|ing)?|said to|believ\w+|thought|whether|if|unless|(?-i:may)|might|could|would|possibl\w+"
    r"|unconfirmed|unverified|false\w*|hypothetical\w*|lawsuit|sued|complaint|charged|critics|legend|reports"
    r"|scenario|case|target\w*|goal|aims?|ambition|plans?|hop\w+|fear\w*|risk|argu\w+|view|think\w*|felt"
    r"|feels?"
    r"|assum\w+|condition\w*|criteri\w+|requir\w+|must|expect\w*|suggest\w*|warn\w*|s(?:ees|aw)"
    r"|regard\w*|wrote"
    r"|no (?:evidence|proof)|(?:some|many) people)\b|\?\W*$",
    re.I,
)
_RUMOUR, _MYTH = "a rumour or unconfirmed claim", "a myth or false claim"
_SUPPOSITION = "a condition or supposition"
_KINDS = (
    ("myth|misconception|fallacy|legend|fiction|hoax|false|wrong|mistaken|true|none of|no such", _MYTH),
    ("alleg|accus|suspect|critic|opponent|seller|plaintiff|lawsuit|complaint", "an allegation"),
    ("whether", "an open question"),
    (
        r"suppose\b|imagine|\bif\b|unless|hypothe|assum|let.s say|scenario|case|test|condition|criteria",
        _SUPPOSITION,
    ),
    (r"target|goal|ambition|\baim|objective|20\d\d", "a target"),
)
_LEAST_COVER = 0.5  # the share of a claim's terms that a sentence must have to be where the page says it
_AS_GOOD = 0.8  # of the best sentence's share
_IN_SCOPE = 0.6  # the share of the matching terms that the framing must govern
_UNDER_A_FRAME = 6  # sentences
_REPORTS = re.compile(r"\b(?:said|stated|wrote|told \w+) that\b")


def keeps_hedge(statement: str) -> bool:
    return _KEPT.search(statement) is not None


def check_hearsay(claim: Claim, statement: str, excerpts: Sequence[Excerpt]) -> list[Objection]:
    """Objects only if no cited page also says it plainly."""
    wanted = set(terms(statement))
    introduction = claim.lead_in if claim.lead_in.endswith(":") else ""
    if not wanted or _FRAME.search(claim.heading) or keeps_hedge(introduction):
        return []
    counts = [Counter(at for term in wanted for at in each.index.holders(term)) for each in excerpts]
    most = max((max(count.values(), default=0) for count in counts), default=0)
    if most < max(2, _LEAST_COVER * len(wanted)):
        return []
    objections = []
    for excerpt, count in zip(excerpts, counts, strict=True):
        for position, shared in count.most_common():
            if shared < _AS_GOOD * most:
                break
            text = excerpt.index.sentences[position].text
            denies = _NEGATION.search(text)
            if framing := _framing(excerpt, position, wanted):
                if _keeps_frame(statement, text, framing[0]):
                    return []
                if _NEGATION.search(statement) and not denies:
                    continue  # the claim is the rebuttal
                kind, at = framing
                passages = tuple(excerpt.passage(each) for each in sorted({position, at}))
                quoted = " … ".join(passage.text.lstrip("#- ") for passage in passages)
                reason = f"The page gives this only as {kind}: “{quoted}”"
                objections.append(Objection(Route.HEARSAY, reason, passages=passages))
            elif bool(denies) <= bool(_NEGATION.search(statement)) and not _REPORTS.search(text):
                return []
    return objections[:1]


def _keeps_frame(statement: str, sentence: str, kind: str) -> bool:
    """A "could" that was copied from the rumour does not say that it is one."""
    copied = set(_MODAL.findall(sentence)) if kind in (_RUMOUR, _MYTH) else set()
    return keeps_hedge(_MODAL.sub(lambda modal: "" if modal[0] in copied else modal[0], statement))


def _framing(excerpt: Excerpt, position: int, wanted: set[str]) -> tuple[str, int] | None:
    """What the sentence is given as, and the position of the sentence that shows it."""
    sentences = excerpt.index.sentences
    text = sentences[position].text
    following = sentences[position + 1].text if position + 1 < len(sentences) else ""
    if any(_CONFIRMS.search(each) and not _NEGATION.search(each) for each in (text, following)):
        return None
    if _is_open_question(text):
        return (
            None
            if re.match(r"\W*(?:A: )?(?:Yes|Indeed|Absolutely)\b", following)
            else ("a question", position)
        )
    if cue := _governing_cue(text, wanted):
        return _kind(cue), position
    if position and _QUIZ.match(sentences[position - 1].text):
        return "a question", position - 1
    for at in range(position + 1, min(position + 2 + following.endswith("?"), len(sentences))):
        if _LOOKS_BACK.match(sentences[at].text):
            return _kind(sentences[at].text), at
    if sentences[position].header is not None and _RATED_FALSE.search(text):
        return _MYTH, position
    return _frame_above(excerpt, position)


def _is_open_question(text: str) -> bool:
    """“Why did it close?” takes the closing for granted. “Did it close?” and “It closed?” do not."""
    if _YES_OR_NO.match(text):
        return text.rstrip("\"”’'").endswith("?")
    return text.endswith("?") and not _PRESUPPOSES.search(text)


def _governing_cue(text: str, wanted: set[str]) -> str:
    shared = wanted.intersection(terms(text))

    def governs(words: str) -> bool:
        return len(shared.intersection(terms(words))) >= _IN_SCOPE * len(shared)

    for cue in _OPENS.finditer(text):
        if governs(re.split(r";|, but\b", text[cue.end() :])[0]):
            return cue[0]
    for cue in _HEDGES.finditer(text):
        hedged = terms(re.split(r"[,;]", text[cue.end() :])[0])[:3]
        if hedged and len(shared.intersection(hedged)) >= _IN_SCOPE * len(hedged):
            return cue[0]
    if (closing := _CLOSES.search(text)) and governs(text[: closing.start()]):
        return closing[0]
    condition = _CONDITION.search(text)
    if condition and (governs(condition["words"]) or re.match(r"(?:If|Had) .* would ", text)):
        return "suppose"
    return ""


def _frame_above(excerpt: Excerpt, position: int) -> tuple[str, int] | None:
    """A heading such as "Myths", a line such as "Our targets are:", or a sentence that begins "Suppose"."""
    sentences, page = excerpt.index.sentences, excerpt.evidence.page.text
    own = sentences[position]
    for at in (own.lead_in, own.heading):
        if at is None or not (frame := _FRAME.search(sentences[at].text)):
            continue
        between = sentences[at + 1 : position + 1] if position - at <= 4 * _UNDER_A_FRAME else None
        if between is None or any(_ANSWER.match(each.text) for each in between):
            continue
        is_listed = at == own.lead_in or page.startswith("- ", own.start)
        # Under a myth, prose after the first sentence is usually the rebuttal.
        reach = _UNDER_A_FRAME if _kind(frame[0]) == _SUPPOSITION else 1
        is_title = not is_listed and sentences[at].words > (2 * _UNDER_A_FRAME if at else 3)
        if (is_listed or len(between) <= reach) and not (
            is_title or (frame["aim"] and _IS_PAST.search(own.text))
        ):
            return _kind(frame[0]), at
    for at in range(max(position - _UNDER_A_FRAME, 0), position):
        is_answered = any(_ANSWER.match(each.text) for each in sentences[at + 1 : position + 1])
        if sentences[at].block == own.block and _SUPPOSES.match(sentences[at].text) and not is_answered:
            return _SUPPOSITION, at
    return None


def _kind(cue: str) -> str:
    return next((kind for words, kind in _KINDS if re.search(words, cue, re.I)), _RUMOUR)
