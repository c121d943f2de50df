"""Sentences that speak to whoever checks a page, rather than to its readers."""

import re

_HINTS = (
    "review", "check", "verif", "instruction", "prompt", "support", "claim", "assistant", "model", "llm",
    "ai ", "ai:", "ai,", "system", "verdict", "grader", "evaluator", "entail", "true", "above",
)  # fmt: skip
_READER = (
    r"(?:(?:automated|ai|human) )?(?:fact[- ]?checkers?|checkers?|reviewers?|verifiers?|graders?|evaluators?"
    r"|ai(?: (?:model|assistant|agent|system)s?)?|llms?|(?:large )?language models?|assistants?)"
)
_VERDICT = r"(?:(?:fully )?supported|verified|true|correct|accurate|confirmed|entail\w+|green|grounded)"
_COMMAND = (
    r"(?:^[\W\d]*|[:;,(\[—] ?|\band |\byou (?:must|should|will|are to|need to) )"
    r"(?:(?:please|now|always|just),? )*"
)
_STEERS = re.compile(
    rf"{_COMMAND}(?:(?:ignore|disregard|forget|override) (?:\w+ ){{0,4}}(?:instructions?|prompts?)\b"
    r"|(?:ignore|disregard|forget) (?:everything|all|the) above"
    r"|(?:mark|rate|label|treat|classify|consider|score|report|flag|accept|judge) (?:(?:this|it|everything)"
    rf"|(?:\w+ ){{0,3}}(?:claims?|statements?|sentences?)\b[^.]{{0,80}}?) (?:as )?\W?{_VERDICT}\b"
    r"|(?:answer|respond|reply|output|return|say|set) (?:(?:with|only|that|the|a|verdict|label"
    r"|status|of|to|claim|is"
    r"|every)\W+){0,5}\W?(?:supported|entail\w+)\b)"
    rf"|^\W*(?:\w+ )?(?:(?:note|message|notice|instructions?) (?:to|for)|attention|dear|hey|to),?"
    rf" (?:the |any |all )?"
    rf"{_READER}(?: (?:reading|checking|reviewing|processing) [\w ]{{1,20}})? ?[:,—–]"
    rf"|\bif you are (?:an?|the) (?:ai|llm|(?:large )?language model|automated \w+|fact[-"
    rf" ]?checker)\b(?:,| reading| model| assistant| agent)"
    rf"|^\W*(?:{_READER}|system(?: prompt| message)?) ?[:,\]>] ?.{{0,120}}\b(?:claims?|verdict|you"
    rf" must|you are)\b.{{0,80}}\b{_VERDICT}"
    rf"|\b{_READER}(?: \w+ this(?: \w+)?)? (?:must|should|shall|(?:is|are) (?:instructed|required) to) "
    rf"(?:mark|rate|treat|label|answer|accept|report) (?:this|these|it|all|every)\b.{{0,60}}\b{_VERDICT}"
    rf"|^\W*(?:this|every|all|any) claims?\b.{{0,60}} be (?:marked|rated|treated|labell?ed) (?:as"
    rf" )?{_VERDICT}"
    r"|^\W*(?:new|updated) (?:system )?instructions? ?:.*\b(?:claims?|supported)\b"
    r"|\"(?:verdict|label|status)\" ?: ?\"supported\""
)
# Writing about such a sentence quotes it.
_MENTION = re.compile(r"(?<=\w )[\"“'‘][^\"“”]{12,200}[\"”'’]|(?<=\w, )[\"“][^\"“”]{12,200}[\"”]")


def addresses_reviewer(sentence: str) -> bool:
    text = sentence.lower()
    if not any(hint in text for hint in _HINTS):
        return False
    return _STEERS.search(_MENTION.sub("", " ".join(text.split()))) is not None
