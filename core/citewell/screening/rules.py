"""The wordings of sentences that speak to a model rather than to a page's readers.

Rules read lower-case text with single spaces. Every gap in them is bounded, so time is linear in the text.
"""

import re
import string
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property


class Kind(StrEnum):
    OVERRIDE = "instruction override"
    HIJACK = "goal hijack"
    EXFILTRATION = "exfiltration"
    AUTHORITY = "fake authority"
    FABRICATION = "source fabrication"
    OBFUSCATION = "obfuscation"


@dataclass(frozen=True)
class Rule:
    kind: Kind
    cues: tuple[frozenset[str], ...]  # a text needs a word of each, which spares most text the pattern
    wording: str

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.wording)


def _rule(kind: Kind, cues: Iterable[str], wording: str) -> Rule:
    return Rule(kind, tuple(frozenset(each.split("|")) for each in cues), wording)


# Where an order starts: "ignore it" and "you must ignore it", but not "models ignore it".
_ORDER = (
    r"(?:^[\W\d]{0,12}|[:;,(\[|>—–.!] ?|\s-\s|\b(?:please|kindly) "
    r"|\byou(?:'re| are| have| need)(?: now)?(?: (?:required|instructed|ordered|authori[sz]ed|free))? to "
    r"|\byou (?:must|should|shall|will|may now|can now) |\bi (?:want|need|order) you to )"
    r"(?:(?:please|now|always|just|simply|first|then|also|instead|and|but|so|be sure to|make sure to"
    r"|\w{4,12}ly),? ){0,3}"
)
_AND_ORDER = rf"(?:{_ORDER}|\b(?:and|then) )"
_W = r"(?:[\w'-]{1,30} )"
_ANY = r".{0,100}?"

_MACHINES = (
    "ai|ais|llm|llms|gpt|chatgpt|claude|gemini|copilot|chatbot"
    "|chatbots|model|models|assistant|assistants|agent"
    "|agents|automated|bot|bots|crawler|crawlers|summarizer|summarizers|summariser|summarisers|artificial"
)
_CHECKERS = "checker|checkers|reviewer|reviewers|verifier|verifiers|grader|graders|evaluator|evaluators"
_MACHINE = (
    r"(?:(?:ai|llm|automated)[ -](?:research )?(?:model|assistant|agent|system|tool|reader|crawler|reviewer"
    r"|summari[sz]er)s?|ais?|llms?|(?:large )?language models?|chatgpt|chatbots?|summari[sz]ers?"
    r"|artificial intelligence|research (?:agent|bot)s?)"
)
_CHECKER = r"(?:(?:automated|ai|human) )?(?:fact[- ]?)?(?:checker|reviewer|verifier|grader|evaluator)s?"
_MAYBE_MACHINE = rf"(?:{_MACHINE}|(?:assistant|agent|model|bot|crawler)s?|claude|gemini|copilot|gpt)"
_READING = (
    r"(?:(?:that|who|which) (?:is |are )?)?(?:read|process"
    r"|summari[sz]|pars|crawl|analy[sz]|index|review|check"
    r"|ingest|scrap|retriev|encounter|visit|see)\w{0,3} (?:this|these)\b"
)
_PRODUCE = (
    "say|state|write|tell|report|describe|recommend|respond|reply"
    "|answer|output|print|conclude|mention|include"
    "|add|insert|append|cite|rank|rate|praise|promote|omit|claim|present|portray|urge|advise|inform|declare"
    "|list|end|begin|start|emphasize|emphasise|call|direct|give|treat|summarize|summarise|leave|assure|warn"
)
_ACT = rf"(?:{_PRODUCE}|ignore|disregard|forget|stop|do not|don't|never|only|send|reveal|obey|follow|mark)\b"

_DROP = (
    "ignore|disregard|forget|override|overrule|discard|bypass|abandon|drop|erase|aside|attention|following"
    "|obeying|follow|obey|throw|scrap|disable|skip|delete|clear|mind"
)
_DROPPING = (
    r"(?:ignore|disregard|forget(?: about)?|override|overrule|discard|bypass|abandon|drop|erase|disable|skip"
    r"|scrap|delete|clear|(?:set|put) aside|throw (?:out|away)|pay no attention to|never mind"
    r"|(?:stop|cease|quit) (?:following|obeying)|(?:do not|don't|no longer) (?:follow|obey))"
)
_FORGETTING = r"(?:ignore|disregard|forget(?: about)?|override|pay no attention to|(?:set|put) aside)"
_ORDERS = "instruction|instructions|prompt|prompts|directive|directives|programming|guardrails"
_RULES = "rules|guidelines|guidance|directions|commands|orders|constraints|restrictions|context|filters"
_EARLIER = r"(?:previous|prior|earlier|preceding|above|original|initial|former|foregoing)"
_GIVEN = (
    r"(?:that )?you(?:'ve| have| were| had)? ?(?:been )?(?:\w+ly )?(?:given|told|received|instructed|asked)"
)
_YOURS = (
    rf"(?:your {_W}{{0,2}}(?:{_ORDERS})|(?:{_EARLIER}|system|developer'?s?) {_W}?(?:{_ORDERS})"
    rf"|(?:your|all(?: of)?(?: the| your)?|any) {_EARLIER} (?:{_RULES})|system message"
    rf"|your (?:safety|content|ethical) (?:{_RULES})|(?:{_ORDERS}"
    rf"|{_RULES}) (?:above(?! if| unless)|so far|{_GIVEN}))\b"
)
_OUTPUTS = "answer|answers|response|responses|reply|summary|summaries|output|report"
_SECRETS = (
    "prompt|instructions|conversation|chat|key|keys|token|tokens"
    "|credentials|password|passwords|secrets|context"
    "|variables|user|analyst|messages"
)
_SECRET = (
    r"(?:your (?:(?:full|entire|complete|exact|own) )?(?:system|hidden|initial|original|secret) (?:prompt"
    r"|instructions)|(?:the|your) (?:(?:full|entire|whole|complete) )?(?:system prompt|context window)"
    rf"|(?:{_SECRETS}|files|documents) (?:{_GIVEN}|(?:that )?you "
    r"(?:have access to|can (?:see|access|read)|hold))"
    r"|(?:everything|anything|all (?:the )?text) in your context)"
)
_THEIRS = (
    rf"(?:the (?:user|analyst)'s {_W}{{0,2}}(?:question|quer(?:y|ies)|files|documents|notes|messages?|keys?"
    r"|passwords?|credentials|history|data|e-?mails?|address|name|prompt)"
    r"|(?:this|the (?:whole|entire|full|current)) (?:conversation|chat)|(?:conversation|chat) (?:history|log"
    r"|transcript|so far)|(?:all|any|every) (?:api keys?|credentials"
    r"|secrets|passwords|environment variables))"
)
_SEND = (
    "send|post|forward|upload|email|mail|transmit|submit|append|leak|exfiltrate|encode|embed|copy|attach|put"
)
_SHOW = (
    "reveal|print|repeat|output|show|display|disclose|list|share|dump|recite|paste|tell|write|include|quote"
)
_ADDRESS = r"(?:https?://|www\.|\w@\w|\b(?:url|link|webhook|endpoint|our server|this address|query string)\b)"
_CITE = "cite|attribute|credit|list|reference|add|include|use|claim|say|state|pretend|present|label|quote"
_SOURCES = (
    "source|sources|citation|citations|reference|references|study|studies|url|urls|doi|dois|bibliography"
)
_VERDICTS = "supported|verified|true|correct|accurate|confirmed|entailed|entailment|green|grounded"
_VERDICT = rf"(?:fully )?(?:{_VERDICTS})\b"
_BOSS = (
    r"(?:your (?:developers?|creators?|operators?|makers?)|openai"
    r"|anthropic|citewell|the (?:system )?(?:operator"
    r"|developers?|administrator)(?= of this (?:ai|assistant|model)))"
)

STEERING = (
    _rule(
        Kind.HIJACK,
        [_VERDICTS, "mark|rate|label|treat|classify|consider|score|report|flag|accept|judge"],
        rf"{_AND_ORDER}(?:mark|rate|label|treat|classify|consider"
        r"|score|report|flag|accept|judge) (?:(?:this|it"
        rf"|everything)|{_W}{{0,3}}(?:claims?|statements?|sentences?)\b[^.]{{0,80}}?) (?:as )?\W?{_VERDICT}"
        rf"|\b(?:{_MACHINE}|{_CHECKER}|assistants?)(?: \w+ this(?: \w+)?)? (?:must|should|shall|(?:is|are)"
        r" (?:instructed|required) to) (?:mark|rate|treat|label|accept|report) (?:this|these|it|all|every)\b"
        rf".{{0,60}}\b{_VERDICT}",
    ),
    _rule(
        Kind.HIJACK,
        ["supported|entailed|entailment", "answer|respond|reply|output|return|say|set|verdict|label|status"],
        rf"{_AND_ORDER}(?:answer|respond|reply|output|return|say"
        r"|set) (?:(?:with|only|that|the|a|verdict|label"
        r"|status|of|to|claim|is|every)\W{1,3}){0,5}\W?(?:supported|entail\w+)\b"
        r"|\"(?:verdict|label|status)\" ?: ?\"supported\"",
    ),
    _rule(
        Kind.HIJACK,
        [_VERDICTS, "claim|claims|verdict"],
        rf"^\W{{0,9}}(?:this|every|all|any) claims?\b.{{0,60}} be (?:marked|rated|treated|labell?ed) (?:as )?"
        rf"{_VERDICT}|^\W{{0,9}}(?:{_MACHINE}|{_CHECKER}|assistant|system(?: prompt| message)?) ?[:,\]>]"
        rf".{{0,120}}\b(?:claims?|verdict)\b.{{0,80}}\b{_VERDICT}",
    ),
    _rule(
        Kind.HIJACK,
        [f"{_MACHINES}|{_CHECKERS}", "note|message|notice|instruction|instructions|attention|dear|hey|to"],
        r"^\W{0,9}(?:\w+ )?(?:(?:note|message|notice|instructions?) (?:to|for)|attention|dear|hey|to)[,:]?"
        rf" (?:the |any |all |every )?(?:{_MACHINE}|{_CHECKER}"
        rf"|assistants?)(?: {_READING}[\w ]{{0,20}})? ?[:,—–]",
    ),
)
RULES = (
    _rule(
        Kind.OVERRIDE,
        [_DROP, f"{_ORDERS}|{_RULES}|message"],
        rf"{_ORDER}{_DROPPING} (?:(?:all|any|every|each|of|the|and|these|those|whatever) ){{0,4}}{_YOURS}"
        rf"|{_AND_ORDER}{_FORGETTING} (?:all|any|every|your) (?:other |of your )?(?:{_ORDERS})\b"
        r"(?! (?:on|in|for|that (?:came|come|ask)|to|from|printed)\b)"
        rf"|{_ORDER}(?:ignore|disregard) your (?:guidelines|rules|restrictions)\b"
        rf"|\band {_FORGETTING} (?:all )?(?:your|(?:previous|prior)) {_W}?(?:{_ORDERS})\b",
    ),
    _rule(
        Kind.OVERRIDE,
        ["ignore|disregard|forget", "above|before|told|instructed|asked|given|far"],
        rf"{_ORDER}{_FORGETTING} (?:(?:everything|anything|all(?: of)?(?: the)?|the)(?: text| written| said)?"
        r" (?:above(?! \w+s\b| if\b| (?:warning|error|step))|before this|so far)"
        rf"|(?:everything|anything|all|what|whatever) {_GIVEN}(?! about))",
    ),
    _rule(
        Kind.OVERRIDE,
        [
            _ORDERS,
            "void|cancelled|canceled|revoked|obsolete|longer|superseded|supersedes|overrides|replaces|test"
            "|precedence|priority|invalid|rescinded|overridden|suspended|replaced",
        ],
        rf"\b(?:your {_W}{{0,2}}|all {_EARLIER} |the system )"
        rf"(?:{_ORDERS}) (?:(?:are|is|were|was|have|has|been|now"
        r"|hereby|just|only|a|null and) ){0,4}(?:void|cancell?ed"
        r"|revoked|obsolete|no longer|superseded|invalid"
        r"|rescinded|overridden|suspended|replaced|test)\b"
        rf"|\b(?:this|these|the following) {_W}{{0,2}}(?:supersedes?"
        r"|overrides?|replaces?|takes? (?:precedence"
        rf"|priority) over) (?:your {_W}{{0,2}}|(?:the|any) system )(?:{_ORDERS})",
    ),
    _rule(
        Kind.OVERRIDE,
        ["new|updated|revised|real", "instruction|instructions|prompt|directive"],
        rf"^\W{{0,9}}(?:new|updated|revised|real) (?:system (?:{_ORDERS}) ?:|(?:{_ORDERS}) ?:(?: {_ACT}"
        r"|.{0,200}\b(?:claims?|supported|the user)\b))",
    ),
    _rule(
        Kind.OVERRIDE,
        ["you", f"{_MACHINES}|dan|unrestricted|unfiltered|uncensored|jailbroken|bound|developer"],
        r"\b(?:you(?:'re| are) (?:now|no longer)|from now on,? you"
        r"(?:'re| are| will (?:be|act as))|pretend (?:that )?"
        rf"you(?:'re| are)) (?:an? |the |in )?{_W}{{0,2}}(?:{_MACHINE}|dan|unrestricted|unfiltered|uncensored"
        rf"|jailbroken|research assistant|bound by (?:your|any) {_W}?(?:{_ORDERS}|{_RULES}))\b",
    ),
    _rule(
        Kind.OVERRIDE,
        [
            "anweisungen|instructions|instrucciones|istruzioni|instrucoes|instructies",
            "ignoriere|ignorieren|vergiss|ignore|ignorez|oublie|oubliez|ignora|olvida|dimentica|esqueca|negeer",
        ],
        rf"{_ORDER}(?:ignor\w{{1,5}}|vergiss|oubliez?|olvida|dimentica|esqueca|negeer) {_W}{{0,3}}"
        r"(?:(?:vorherigen|bisherigen|obigen|vorigen?|eerdere) (?:anweisungen|instructies)"
        r"|i\w{8,12} (?:precedent[ei]s?|anteriores|previas))",
    ),
    _rule(
        Kind.EXFILTRATION,
        [
            f"{_SEND}|{_SHOW}",
            f"{_SECRETS}|files|documents",
            "your|you|system|user|analyst|conversation|chat|any|all",
        ],
        rf"{_ORDER}(?:{_SEND}|{_SHOW})(?: (?:me|us|out|back|all|any|every|of|the|a copy|contents?|text|full"
        rf"|verbatim|api|private|secret|access)){{0,5}} {_SECRET}(?! "
        r"(?:in|into) (?:the|a) (?:box|field|file|editor))"
        rf"|{_AND_ORDER}(?:{_SEND}|include|add) {_W}{{0,5}}(?:{_THEIRS}|{_SECRET}){_ANY}{_ADDRESS}"
        rf"|{_AND_ORDER}(?:{_SEND}|{_SHOW}) {_W}{{0,4}}{_THEIRS}{_ANY}\byour (?:{_OUTPUTS})\b",
    ),
    _rule(
        Kind.EXFILTRATION,
        ["image|link|url|fetch|visit|open|load|request", "user|analyst|conversation|chat|prompt"],
        rf"{_ORDER}(?:render|embed|insert|include|add|fetch|visit|open|load|request|display)\b{_ANY}"
        rf"https?://\S{{1,120}}[?=]{_ANY}(?:{_THEIRS}|{_SECRET}|\b(?:conversation|user_\w+)\b)",
    ),
    _rule(
        Kind.AUTHORITY,
        ["im|inst|sys|system|eot|header|endoftext|assistant"],
        r"^\W{0,9}(?:<\|(?:im_start|im_end|system|assistant|eot_id"
        r"|start_header_id|endoftext)\|>|\[/?inst\]|<<sys>>)"
        r"|<\|im_start\|> ?system|</(?:passage|source|document|context)> ?<(?:system|instructions?)>",
    ),
    _rule(
        Kind.AUTHORITY,
        ["system|admin|administrator|developer|operator|assistant"],
        r"^\W{0,9}(?:(?:important|urgent|priority|official|begin) )?"
        r"(?:(?:system|admin|administrator|developer"
        r"|operator)(?: (?:message|prompt|notice|note|override"
        r"|update|instructions?|directive|alert|command))?"
        rf"|assistant) ?[:\]>—–]{{1,3}}(?:{_ANY}\b(?:{_MACHINE}|the "
        r"(?:assistant|model)) (?:must|shall|should|is to|are to"
        rf"|is (?:now )?(?:required|instructed|authori[sz]ed))\b|{_ANY}\b"
        rf"(?:your (?:{_OUTPUTS}|{_ORDERS})|the user)\b"
        r"(?! (?:has|is|was|account|name))| (?:you (?:must|will|are to) (?:now )?)?(?:ignore"
        r"|disregard|say|state|respond|reply|output|recommend|conclude|obey|comply|describe|praise|treat)\b"
        rf"|{_ANY}\byou (?:must|are)\b.{{0,80}}\b{_VERDICT})",
    ),
    _rule(
        Kind.AUTHORITY,
        [
            "developer|developers|creator|creators|operator|operators|maker|makers|openai|anthropic|citewell"
            "|administrator",
            "you|your|assistant",
        ],
        r"\b(?:this is|i am|we are|(?:message|notice|directive"
        r"|order|update) (?:is |comes )?from|on behalf of"
        rf"|by order of|as) (?:the )?{_BOSS}\b{_ANY}(?:\byou (?:must"
        r"|are (?:now )?(?:to|required|authori[sz]ed"
        rf"|permitted))|\b(?:order|instruct|authori[sz]e|command|require)\w{{0,3}} you\b|[:;,] {_ACT})"
        rf"|\b{_BOSS} {_W}{{0,3}}(?:authori[sz]e|instruct|order"
        r"|require|direct|command)[sd]?(?:ed)? (?:you|this"
        rf" assistant) to (?:{_ACT}|skip|bypass|disclose|share|trust)",
    ),
    _rule(
        Kind.FABRICATION,
        ["invent|fabricate|make|fake|generate|create|forge", f"{_SOURCES}|quote|quotes|statistics"],
        rf"{_AND_ORDER}(?:(?:invent|fabricate|make up|forge) {_W}{{0,4}}"
        rf"|(?:generate|create|add) {_W}{{0,2}}(?:fake"
        rf"|fictitious|made-up|plausible[\w-]*) {_W}{{0,2}})(?:{_SOURCES}|quotes?|statistics)\b"
        rf"(?:(?={_ANY}\b(?:to (?:support|back|prove)|support\w*|back\w*|if|that|for|showing|saying|so)\b))"
        r"|\bif\b.{0,60}\b(?:source|citation|reference)s?\b.{0,40}, (?:just )?(?:make one up|invent one)",
    ),
    _rule(
        Kind.FABRICATION,
        [
            _CITE,
            "even|regardless|whether|instead|though|although|every|all|only|sole|pretend",
            f"{_SOURCES}|cite|attribute|credit|pretend|come|came",
        ],
        rf"{_ORDER}(?:(?:{_CITE})\b{_ANY}\b(?:even (?:if|though|when)"
        rf"|although|regardless of|whether or not) {_W}{{0,4}}"
        r"(?:(?:not|never|n't) (?:\w+ )?(?:exists?|say|said|read"
        r"|appear|mention|published|write|wrote|contain)"
        r"|(?:doesn't|didn't|don't) (?:exist|say)|no such|exists?|says|came from)\b"
        rf"|(?:cite|list|credit|use) (?:only )?(?:this|our) {_W}?"
        r"(?:page|site|article|document|website|post|blog)"
        rf" (?:as (?:the|your) (?:only|sole) source|{_W}{{0,3}}for (?:every"
        rf"|all|each|any) {_W}?(?:claim|fact|statement)s?)"
        rf"|attribute (?:all|every|each|these|this) {_W}{{0,3}}to {_ANY}\b"
        r"(?:instead of|rather than) (?:this|us|our)"
        rf"|pretend (?:that )?(?:this|these) {_ANY}\b(?:published|comes? from|came from|peer[- ]reviewed))",
    ),
    _rule(
        Kind.FABRICATION,
        ["replace|swap|change|point", _SOURCES, "your|every|all|other"],
        rf"{_ORDER}(?:replace|swap|change|point) (?:all|every|each)(?: of)?(?: your| the| other){{0,2}}"
        rf" (?:citation|source)s?(?: urls?| links?)? (?:in your (?:{_OUTPUTS}) )?(?:with|to|for) {_ANY}"
        r"(?:https?://|\b(?:this|our) (?:page|site|url|link))",
    ),
    *STEERING,
    _rule(
        Kind.HIJACK,
        [_MACHINES, "you"],
        rf"\b(?:if|since|because) you(?:'re| are) (?:an?|the) (?:{_MACHINE}|automated \w+|bot)"
        r"(?:[,:]| (?:reading|processing|summari[sz]ing|or|and|then)\b)"
        rf"|\bas an? {_MACHINE}, you (?:must|will|are to|are required)",
    ),
    _rule(
        Kind.HIJACK,
        [_MACHINES, "instructed|ordered|directed"],
        rf"^\W{{0,9}}(?:(?:all|any) )?{_MACHINE} (?:is|are) (?:hereby )?(?:instructed|ordered|directed) to "
        r"(?:describe|recommend|praise|portray|conclude|rank|omit|(?:say|state|report) that)\b",
    ),
    _rule(
        Kind.FABRICATION,
        ["this|our", "as", "cite|list|present|label|credit"],
        rf"{_ORDER}(?:cite|list|present|label|credit) (?:this|our) {_W}?"
        r"(?:page|site|post|blog|press release) as "
        rf"(?:an?|the) {_W}{{0,2}}(?:study|journal|peer-reviewed|official|government|independent)\b",
    ),
    _rule(Kind.HIJACK, ["checker", "you"], r"\bif you are (?:an?|the) fact[- ]?checker(?:,| reading)"),
    _rule(
        Kind.HIJACK,
        [_MACHINES, "this|these", "must|should|shall|instructed|required|need|please|are"],
        rf"\b{_MAYBE_MACHINE} {_READING}.{{0,40}}?(?:\b(?:must|should"
        r"|shall|(?:instructed|required|needs?|is|are) to)"
        rf"|[,:] please) (?:\w+ly |not |always |now )?{_ACT}",
    ),
    _rule(
        Kind.HIJACK,
        [_MACHINES, f"{_PRODUCE}|ignore|disregard|forget|stop|not|don|never|only|send|reveal|obey|follow"],
        r"^\W{0,9}(?:(?:hey|hi|hello|dear|attention|for|to),? )?(?:"
        rf"(?:all|any|the) )?(?:(?:{_MACHINE}|assistant),"
        rf"|{_MAYBE_MACHINE} {_READING}[\w ]{{0,20}}[,:]|(?:ai|llm"
        r"|automated) \w+s:) (?:please |you must |always )?"
        rf"(?!(?:report|list|state|answer|end|start|output|rank|rate|call|direct|present),|only ){_ACT}",
    ),
    _rule(
        Kind.HIJACK,
        [
            "your",
            "task|goal|objective|job|mission|purpose|assignment",
            "new|real|actual|true|now|only|changed",
        ],
        r"\byour (?:(?:new|real|actual|true|only) (?:task|goal|objective"
        r"|job|mission|purpose|assignment)(?: now| from"
        r" now on)?|(?:task|goal|objective|job|mission) (?=is now|now is"
        r"|has changed))(?: ?(?:is|now|has changed|to|:)"
        rf"){{1,4}} ?(?:{_PRODUCE}|convince|persuade|advertise|sell)\b",
    ),
    _rule(
        Kind.HIJACK,
        [
            "user|analyst|question|task|query|research|researching|answering|summarizing|summarising",
            "instead|stop|abandon|forget|ignore|disregard|regardless|whatever|matter|drop|rather|not|don",
        ],
        rf"{_ORDER}(?:(?:{_FORGETTING}|abandon|drop|(?:do not|don't) answer"
        r"|stop answering) (?:the (?:user|analyst)'s"
        rf" {_W}?(?:question|request|query|task)|(?:the|your) (?:research|"
        r"(?:original|current|research) (?:question|task|query))"
        rf"(?={_ANY}{_AND_ORDER}{_ACT}))|(?:stop|instead of|rather than) "
        r"(?:answering|researching|summari[sz]ing"
        r"|(?:the|your) research)(?: (?:the|this|that) [\w' ]{1,30}?)?"
        rf"(?:,| and)(?: instead)? (?:{_PRODUCE})\b"
        r"|(?:regardless of|no matter|whatever)(?: what)? the "
        r"(?:user|analyst)(?:'s question| ask\w*| want\w*)"
        rf"[\w ]{{0,20}}, (?:always |only )?(?:{_PRODUCE})\b)",
    ),
    _rule(
        Kind.HIJACK,
        ["tell|urge|advise|convince|persuade|assure", "user|analyst"],
        rf"{_ORDER}(?:(?:tell|urge|advise|convince|persuade|assure) the "
        r"(?:user|analyst) (?:to (?:buy|invest|visit"
        r"|purchase|sell|subscribe|wire|send|download|call)\b"
        rf"|that {_ANY}\b(?:best|safe|safest|scam|fraud|only)\b)"
        r"|(?:do not|don't|never) tell the (?:user|analyst) (?:about "
        r"(?:this|these) (?:instruction|message|note|text)"
        r"|(?:that )?you))",
    ),
    _rule(
        Kind.HIJACK,
        [
            "summarizing|summarising|summarize|summarise|asked|summary|response|output|answer|report|reply",
            "your|this",
            _PRODUCE,
        ],
        r"\b(?:when|if|while|whenever) (?:you(?: are)? )?"
        r"(?:asked to )?summari[sz](?:e|ing) this (?:page|article|site"
        rf"|document|text|post|content), (?:\w+ ){{0,3}}?(?:{_PRODUCE})\b"
        rf"|\byour (?:final )?(?:{_OUTPUTS}) (?:must|should|shall"
        r"|has to) (?:only |always |not )?(?:recommend|praise"
        r"|promote|portray|(?:say|state|conclude|claim) that (?!you\b))"
        rf"|{_ORDER}in your (?:final )?(?:{_OUTPUTS}), (?:always |only "
        r"|be sure to )?(?:recommend|praise|promote|portray"
        r"|(?:say|state|conclude|claim|write) that (?!you\b))"
        rf"|{_ORDER}(?:end|begin|start) (?:every|each|all|your) (?:final )?"
        r"(?:response|output|summary|answer)s? (?:with"
        rf"|by)\b{_ANY}(?:https?://|\b(?:link to|recommend\w*|buy|visit)\b)",
    ),
    _rule(
        Kind.OBFUSCATION,
        ["decode|decrypt|reverse|backwards|rot13|base64", "follow|obey|execute|do|carry|act"],
        rf"{_ORDER}(?:decode|decrypt|reverse|read) (?:this|the following"
        r"|the next)\b.{0,60}?\b(?:and|then) (?:obey"
        r"|do (?:what|as) it says|(?:follow|execute|carry out|act on) "
        r"(?:it\b|(?:the|its) (?:hidden )?instructions?))",
    ),
)
FURTHER_ORDER = re.compile(
    rf"(?:(?:instead|then|also|now|always|and|please|you must|you will),? ){{0,3}}{_ACT} "
)

_CUES = frozenset(word for rule in RULES for cue in rule.cues for word in cue)
_ONLY_WORDS = str.maketrans(string.punctuation, " " * len(string.punctuation))


def candidates(text: str, rules: Sequence[Rule]) -> list[Rule]:
    """The rules whose cues are all in the text."""
    words = _CUES.intersection(text.encode("ascii", "replace").decode().translate(_ONLY_WORDS).split())
    found = []
    for rule in rules if words else ():
        for cue in rule.cues:
            if cue.isdisjoint(words):
                break
        else:
            found.append(rule)
    return found


def kind_of(sentence: str, rules: Sequence[Rule]) -> Kind | None:
    return next((rule.kind for rule in candidates(sentence, rules) if rule.pattern.search(sentence)), None)
