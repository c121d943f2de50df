"""The few kinds of sentence that assert nothing. In doubt, a sentence is a claim."""

import re

from citewell.report.drafts import ClaimKind
from citewell.report.prose import Sentence

_NUMBERING = re.compile(r"^(?:(?:Step|Part|Phase|Option|Section|Table|Figure) \d+\b|\d+(?:\.\d+)*[.)] )")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b(?![.,]\d|%)")
_FIGURE = re.compile(
    r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|half|twice"
    r"|dozens?|hundreds?|thousands?|[mb]illions?)\b",
    re.IGNORECASE,
)
_VERB = re.compile(
    r"\b(?:is|are|was|were|has|have|had|does|did|will|would|can|cannot|could|must|should|may|might|not|never"
    r"|rose|fell|grew|won|lost|left|quit|sold|bought|paid|made|took|gave|went|led|beat|cut|shut|said|found|sank"
    r"|became|began|broke|built|ran|hit|met|saw|kept|held|got|stole|remains?|causes|leads|shows|makes|\w+n['’]t)\b"
    r"|(?<= )[a-z]{2,}(?<!e)ed\b|(?<= )[a-z]+s (?:the|an?|its|their|all|no)\b"
)
_INTRODUCES = re.compile(
    r"^(?:here|these|below) (?:is|are) "
    r"|(?: (?:is|are|were|includes?|included))?(?: as follows| the following| listed below)?$",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r"(?:(?:so|and|but),? )?(?:wh(?:at|y|o|om|ose|ich|en|ere)|how|is|are|was"
    r"|were|do|does|did|can|could|will|would"
    r"|should|has|have)\b[^,;:—–]*\?|[^，；：]*？",
    re.IGNORECASE,
)
_LONGEST_LABEL = 80  # characters


def asserts(sentence: Sentence, *, is_last: bool) -> bool:
    """`is_last` in its block: only there does a colon introduce something else."""
    text = sentence.text
    if not any(map(str.isalnum, text)):
        return False
    if sentence.sources or sentence.links or sentence.kind is not ClaimKind.FACT:
        return True
    if text.endswith((":", "：")):
        return not ((is_last or len(text.split()) <= 3) and _is_label(text))
    if not is_last and len(text.split()) <= 3 and is_bold_label(sentence, stop="."):
        return False
    return not (_ASKS.fullmatch(text) and not _FIGURE.search(_YEAR.sub("", text)))


def is_bold_label(sentence: Sentence, stop: str = "") -> bool:
    """A heading in all but its markup."""
    text = sentence.text.removesuffix(stop)
    return (
        any(span.bold for span in sentence.spans)
        and all(span.bold or span.text in (" ", ":") for span in sentence.spans)
        and not (sentence.sources or sentence.links or sentence.kind is not ClaimKind.FACT)
        and not text.endswith((".", "!", "。"))
        and _is_label(_YEAR.sub("", text))
    )


def is_title(line: str) -> bool:
    """Whether a line with no markup only names a subject."""
    is_open = line[-1:].isalnum() and not line[:1].islower()
    return is_open and all(_is_label(half) for half in _YEAR.sub("", line).split(": ", 1))


def _is_label(text: str) -> bool:
    if not text or len(text) > _LONGEST_LABEL:
        return False
    label = _INTRODUCES.sub("", _NUMBERING.sub("", text).rstrip(":： "))
    is_short = len(label.split()) <= 8 and len(re.findall("[\u3040-\u9fff]", label)) <= 10
    return is_short and ": " not in label and not _FIGURE.search(label) and not _VERB.search(label)
