"""Finding the sentence in which a page takes back, corrects or denies what a claim says."""

import re
from collections.abc import Sequence
from functools import cached_property

from citewell.report.drafts import Claim
from citewell.report.verdicts import Route
from citewell.review.checks.hearsay import keeps_hedge
from citewell.review.passages.excerpts import Excerpt
from citewell.review.passages.page_index import PageIndex, once_a_page
from citewell.review.reviewer import Objection
from citewell.text.words import WORD, term_of, terms

_UNDONE = re.compile(
    r"\b(?:revok(?:e[ds]?|ing)|rescind(?:ed|s)?|withdr(?:ew|awn?|aws)|retract(?:ed|s)?|cancel(?:l?ed|s)?"
    r"|annulled|overturned|quashed|repealed|voided|reversed|scrapped|abandoned|terminated|suspended|shelved"
    r"|vacated|invalidated|nullified|vetoed|blocked|halted|discontinued|postponed|lifted|struck down"
    r"|set aside"
    r"|called off|(?:pulled|backed) out of|walked away from|stripped of|thrown out|threw out"
    r"|(?:revocation|cancellation|withdrawal|retraction|termination) of"
    r"|(?P<by_itself>f[ea]ll(?:en)? (?:through|apart)|collapsed|lapsed|expired))\b",
    re.I,
)
_DENIED = re.compile(
    r"\b(?:den(?:ied|ies|y)|refuted|debunked|disproved|disputed|disputes|untrue|unfounded|baseless|not true"
    r"|no truth|(?:is|was|are|were|proved|to be|as) (?:false|incorrect|wrong|inaccurate|a hoax"
    r"|fabricated))\b",
    re.I,
)
_CORRECTED = re.compile(
    r"^\W*(?:correction|corrected|clarification|erratum|update|editor['’]s note)\b[^:]{0,30}(?::|$)"
    r"|\b(?:earlier|previous|original) version of (?:this|the) (?:article|story|report|post|page|release)"
    r"|\b(?:incorrectly|wrongly|mistakenly|erroneously) (?:said|stated|reported|gave|described)"
    r"|\b(?:(?<!amended and )restated(?! (?:by-?laws|certificate|articles|charter))"  # those are titles
    r"|misstated|(?:later|since) (?:been )?(?:corrected|revised))\b",
    re.I,
)
_ABOVE_IS_WRONG = re.compile(r"\b(?:is|was|are|were) (?:wrong|incorrect)\b", re.I)
_MISTAKE = re.compile(
    r"(?:, not|\brather than|\binstead of|\b(?:version|incorrectly|wrongly|mistakenly|erroneously|we)\b"
    r"[^.;:]{0,40}?\b(?:said|stated|reported|gave|described|put))\b(?P<words>.+?)(?=[;.](?: |$)|, but|$)",
    re.I,
)
_NEGATION = re.compile(
    r"\b(?:not(?! only| just)|never|no longer|cannot|fail(?:ed|s) to|unable to)\b|n['’]t\b", re.I
)
_ADMITS = re.compile(
    r"\b(?:initially|originally|formerly|briefly|at first|until|drop(?:s|ped)?|ended|lost|failed|gave up"
    r"|put off|defer\w*|ax(?:e[ds]?|ing))\b",
    re.I,
)
_NOT_SO = re.compile(
    r"\b(?:not|never|no|nor|none|if|unless|whether|may(?! \d)|might|could|can|would|should|risks?|threatened"
    r"|refused|declined|to be|to(?= $))\b|n['’]t\b"
)
_BEFORE_AN_ADJECTIVE = re.compile(r"\b(?:an?|the|from|of|two|three|\d+) $", re.I)  # "from discontinued lines"
_CLAUSE_BREAK = re.compile(r"[;:]|, |\b(?:but|and|because|after|when|while|although|that(?= the))\b")
_PASSIVE = re.compile(r"\b(?:is|are|was|were|been|be)(?: \w+){0,2} $")
_PREPOSITION = re.compile(r"\b(?:of|for|to|on|in|at|by|with|from|over|against)\b")
_ANOTHER = re.compile(
    r"\b(?:new|fresh|second|another|other|separate|earlier|previous|older|old|unrelated|rival|similar)\b",
    re.I,
)
_PRONOUN = re.compile(r"\W*(?:(?:but|however|\w+,) )?(?:it|this|that|them|they|so)\b\W*", re.I)
_STANDS_FOR = re.compile(
    r"\b(?:the|this|that|these|those|its|their) (?:decision|claim|report|statement|ruling|plan|figure"
    r"|story|move|announcement|account|finding|study|paper|result|verdict|judge?ment)s?\b(?! (?:to"
    r"|of|on|that)\b)",
    re.I,
)
_IN_FORCE = re.compile(
    r"\b(?:is|are|has|have|holds?|will|can|plans?|remains?|approved|cleared|authori[sz]ed|licensed|granted"
    r"|certified|signed|agreed|won|awarded|received|secured|obtained|got|gave|announced|ordered|banned"
    r"|imposed|passed|adopted|convicted|fined|ruled|found|showed|acquired|bought|issued)\b",
    re.I,
)
_HEADLINE = re.compile(r"(?:[A-Z]\w* ){1,4}to \w")  # "Norvik to buy Talmar"
_DATED = re.compile(
    r"\b(?:[Ii]n|[Oo]n) (?:\d{1,2}\w{0,2} )?(?:(?:19|20)\d\d|Jan|Feb|March|Apr|May|June|July|Aug|Sep"
    r"|Oct|Nov|Dec)"
)
_PRESENT = re.compile(r"\b(?:is|are|has|have|holds?|will|can|plans?|remains?|still|now)\b")
_RESTORED = ("reinstated", "restored", "revived")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_KIN = [
    frozenset(terms(words))
    for words in (
        "approval cleared clearance authorised authorized authorisation authorization permit permission"
        " licence license consent certified certificate certification",
        "deal merger merge acquisition acquire takeover purchase buy bought transaction",
        "contract agreement agreed deal",
        "convicted guilty verdict",
        "fined penalty",
        "ban prohibition",
    )
]
_LONG_PAGE, _NEAR = 400, 8  # sentences
_BLUNT = 14  # words: “The approval was later revoked.”
_SAME_MATTER = 0.5  # the share of a claim's terms that a denial or correction of it repeats
_SAME_STATEMENT = 0.8  # the share that a plain negation of it repeats


def check_reversal(claim: Claim, statement: str, excerpts: Sequence[Excerpt]) -> list[Objection]:
    found = (each.passage(at) for each in excerpts if (at := _reversal(statement, each)) is not None)
    return [
        Objection(
            Route.REVERSAL, f"The page may take this back or deny it: “{passage.text}”", passages=(passage,)
        )
        for passage in found
    ]


def _reversal(statement: str, excerpt: Excerpt) -> int | None:
    """The position of such a sentence, anywhere on the page."""
    if not excerpt.positions or not terms(statement):
        return None
    matter = _Matter(statement, excerpt)
    nearest_first = sorted(_suspects(excerpt.index), key=lambda at: (abs(at - matter.best), at))
    return next((at for at in nearest_first if matter.reversed_by(at)), None)


@once_a_page
def _suspects(index: PageIndex) -> dict[int, frozenset[str]]:
    """The few sentences that could reverse anything, with their terms."""
    cues = terms(
        "revoked revocation rescinded withdrew withdrawn withdraw withdrawal retracted cancelled"
        " canceled annulled"
        " overturned quashed repealed voided reversed scrapped abandoned terminated suspended shelved vacated"
        " invalidated nullified vetoed blocked halted discontinued postponed lifted struck aside off out away"
        " stripped fell fallen collapsed lapsed expired denied refuted debunked disproved disputed untrue"
        " unfounded baseless false incorrect incorrectly wrong wrongly inaccurate hoax fabricated correction"
        " clarification erratum update editor version mistakenly erroneously restated misstated revised"
        " not never no cannot isn wasn aren weren hasn haven didn doesn don won"
    )
    positions = {position for cue in cues for position in index.holders(cue)}
    positions |= {at + 1 for at in positions if _is_label(index, at) and at + 1 < len(index.sentences)}
    return {position: frozenset(terms(index.sentences[position].text)) for position in positions}


def _is_label(index: PageIndex, position: int) -> bool:
    """A bare "Correction", above the sentence that makes it."""
    sentence = index.sentences[position]
    return sentence.words <= 5 and _CORRECTED.match(sentence.text) is not None


def _name_terms(text: str) -> set[str]:
    words = re.findall(r"(?<=\w )[A-Z]\w+", text)
    return {term for word in words if not _DATED.match(f"in {word}") for term in terms(word)}


def _numbers(some_terms: set[str]) -> set[str]:
    return {term for term in some_terms if term[0].isdigit()}


class _Matter:
    """What a claim is about, and where one page says it."""

    def __init__(self, statement: str, excerpt: Excerpt) -> None:
        self.statement = statement
        self.index = excerpt.index
        self.best = excerpt.positions[0]
        self.source = self.index.sentences[self.best].text
        self.wanted = set(terms(statement))
        self.known = self.wanted.union(terms(self.source))
        self.is_history = bool(_DATED.search(statement)) and not _PRESENT.search(statement)
        self.reports_undoing = any(cue.search(statement) for cue in (_UNDONE, _ADMITS, _NEGATION))
        self.reports_denial = keeps_hedge(statement) or any(
            cue.search(statement) for cue in (_DENIED, _NEGATION)
        )

    @cached_property
    def things(self) -> set[str]:
        """What could be undone. A shared name or number says only that the company or year is the same."""
        words = WORD.findall(re.sub(rf"{_ANOTHER.pattern} \w+", "", self.statement))
        own = {term_of(word) for at, word in enumerate(words) if word.islower() or not at} - {""}
        return own.union(*(kin for kin in _KIN if kin & own))

    def reversed_by(self, position: int) -> bool:
        held = _suspects(self.index)[position]
        if abs(position - self.best) > 3 and held.isdisjoint(self.wanted) and held.isdisjoint(self.things):
            return False
        text = self.index.sentences[position].text
        if self.index.sentences[position].header is not None:
            return False
        is_correction = _CORRECTED.search(text) or (position and _is_label(self.index, position - 1))
        if self._is_remote(position, text):
            return False
        if is_correction and self._corrects(position):
            return True
        if text.endswith("?"):
            return False
        return self._undoes(position, text) or self._denies(position, text) or self._negates(held, text)

    def _is_remote(self, position: int, text: str) -> bool:
        """Somewhere in a filing, something like it is always terminated or restated."""
        if len(self.index.sentences) <= _LONG_PAGE:
            return False
        if _CORRECTED.match(text) or (position and _is_label(self.index, position - 1)):
            return False
        ours, theirs = (set(_YEAR.findall(each)) for each in (self.statement, text))
        is_aside = self._share(text) < _SAME_MATTER and self.index.sentences[position].words > _BLUNT
        is_aside &= abs(position - self.best) > _NEAR
        return is_aside or bool(ours and theirs and max(theirs) < min(ours))

    def _share(self, text: str) -> float:
        shared = self.wanted.intersection(terms(text))
        return len(shared) / len(self.wanted) if len(shared) > 1 else 0

    def _undoes(self, position: int, text: str) -> bool:
        if self.reports_undoing or not (_IN_FORCE.search(self.statement) or _HEADLINE.match(self.statement)):
            return False
        for cue in _UNDONE.finditer(text):
            before = _CLAUSE_BREAK.split(text[: cue.start()])[-1]
            after = _CLAUSE_BREAK.split(text[cue.end() :])[0]
            if _NOT_SO.search(before[:1].lower() + before[1:]) or (
                cue[0].endswith("ed") and _BEFORE_AN_ADJECTIVE.search(before)
            ):
                continue
            if self.is_history and not cue[0].lower().startswith("retract"):
                continue
            if passive := _PASSIVE.search(before):
                target = before[: passive.start()]
                if not target.strip() or target.strip() == "which":
                    target = text[: cue.start() - len(before)]
            else:
                target = before if cue["by_itself"] else after
            if self._is_target(position, target) and not self._outdated(position, text):
                return True
        return False

    def _is_target(self, position: int, target: str) -> bool:
        head, *rest = _PREPOSITION.split(target, maxsplit=1)
        if (
            _ANOTHER.search(head)
            or _name_terms(f"a {target.strip()[1:]}") - self.known - self._nearby_terms()
        ):
            return False
        pronoun = _PRONOUN.match(head)
        if pronoun and len(terms(head[pronoun.end() :])) in (0, 2) and re.search(r"\b(?:[Ii]t|them)\b", head):
            return position - self.best in (0, 1)
        if _STANDS_FOR.search(target) and self._follows(position):
            return True
        nouns = [
            term_of(word) for word in WORD.findall(head) if not word.istitle() or word in head.split()[:1]
        ]
        nouns = [noun for noun in nouns if noun and noun not in ("later", "last", "month", "week", "year")]
        if not nouns or nouns[-1] not in self.things:
            return False
        # "The approval of its dividend" is not the approval of the deal.
        complement = re.match(r"(?:of|for|to) (.*)", target[len(head) :]) if rest else None
        about = set(terms(_PREPOSITION.split(complement[1])[0])) if complement else set()
        return not about or not about.isdisjoint(self.known | self.things)

    def _nearby_terms(self) -> set[str]:
        """The sentence before the claim's own may hold the name that it leans on."""
        leans = self.best and re.match(r"(?:It|Its|They|The|This|That)\b", self.source)
        return set(terms(self.index.sentences[self.best - 1].text)) if leans else set()

    def _follows(self, position: int) -> bool:
        return 0 <= position - self.best <= 2

    def _outdated(self, position: int, text: str) -> bool:
        """Whether it came before what the claim says, or was itself undone."""
        then, now = _YEAR.findall(text), _YEAR.findall(self.source)
        if position < self.best and then and now and max(then) < min(now):
            return True
        restorers = (at for word in _RESTORED for at in self.index.holders(term_of(word)))
        restoring = (self.index.sentences[at].text for at in restorers if 0 <= at - position <= 2)
        return any(not _NOT_SO.search(each) for each in restoring)

    def _denies(self, position: int, text: str) -> bool:
        if self.reports_denial or not (cue := _DENIED.search(text)):
            return False
        before, after = text[: cue.start()], text[cue.end() :]
        if _NOT_SO.search(" ".join(before.split()[-3:])):
            return False
        if position == self.best - 1 and text.endswith(":"):
            return True
        is_verb = cue[0].lower().endswith(("ied", "ies", "deny", "uted", "utes", "unked", "proved", "truth"))
        denied = after if is_verb and not _PASSIVE.search(before) else before
        if after.startswith(" that ") and len(terms(after)) > 1:
            denied = after
        points_back = _STANDS_FOR.search(denied) or (_PRONOUN.search(denied) and not terms(denied))
        if points_back and position - self.best in (0, 1):
            return True
        if _name_terms(denied) - self.known or _numbers(set(terms(denied))) - self.known:
            return False
        if re.match(r" that (?:it|they|he|she) ", denied) and self._share(denied):
            denied = before + denied  # the one who denies it is its subject
        bare = re.search(r"\b(?:any|such an?) (\w+)", denied)
        return self._share(denied) >= _SAME_MATTER or bool(bare and term_of(bare[1]) in self.things)

    def _corrects(self, position: int) -> bool:
        if _CORRECTED.search(self.statement):
            return False
        sentences = self.index.sentences[position : position + 2]
        text = sentences[0].text
        block = " ".join(sentence.text for sentence in sentences)
        points_back = position == self.best + 1 and _STANDS_FOR.search(text)
        # "The figure above is wrong" names nothing, so the correction's other figure has to tell.
        given, claimed = _numbers(set(terms(block.partition(":")[2]))), _numbers(self.wanted)
        is_sweeping = (
            _ABOVE_IS_WRONG.search(text) and position > self.best and self.wanted & set(terms(block))
        )
        if is_sweeping and claimed and given and not given & claimed:
            return True
        if self._share(text) < _SAME_MATTER and not points_back:
            return False
        if mistake := _MISTAKE.search(text):
            right = set(terms(block[: mistake.start()] + block[mistake.end() :]))
            wrong = set(terms(mistake["words"])) - right
            telling = _numbers(wrong) or wrong & _name_terms(f"a {mistake['words']}") or wrong
            return bool(telling) and len(telling & self.wanted) >= _SAME_MATTER * len(telling)
        given = _numbers(set(terms(_CORRECTED.sub("", text))))
        replaced = re.search(r"\bfrom \D{0,4}(\d[\d.,]*\d|\d)", text)
        if replaced and term_of(replaced[1]) in self.wanted:
            return given - self.wanted != set()
        return position != self.best and bool(given - self.wanted and _numbers(self.wanted) - given)

    def _negates(self, held: frozenset[str], text: str) -> bool:
        if len(self.wanted & held) < _SAME_STATEMENT * len(self.wanted) or _NEGATION.search(self.statement):
            return False
        if re.search(r"\b(?:if|unless|whether)\b", text, re.I) or _numbers(set(held)) - self.known:
            return False
        return any(
            self.wanted.intersection(terms(text[cue.end() :])[:1])
            and not (cue[0] == "no longer" and (self.is_history or self.reports_undoing))
            and not _name_terms(text) - self.known
            for cue in _NEGATION.finditer(text)
        )
