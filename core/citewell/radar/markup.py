"""From XML and HTML as sites really write them, to well-formed XML, plain text and web addresses."""

import html
import re
from html.entities import html5
from urllib.parse import urljoin, urlsplit

_LONGEST_ADDRESS = 4_000
_MARKUP_READ = 100_000  # characters; only the start of a summary is kept
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# Controls, and the marks that would turn a headline's neighbours around.
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]")
_REFERENCE = r"&(?:#\d{1,8}|#[xX][0-9a-fA-F]{1,8}|[A-Za-z]\w{0,31});"
_TO_MEND = re.compile(
    rf"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|<(?![^\W\d]|[/?])"
    rf"|(?!&(?:amp|lt|gt|quot|apos);)(?:{_REFERENCE}|&+(?![#\w])|&)",
    re.DOTALL,
)
_TAG = re.compile(r"<(?:!--|(/?)([A-Za-z][\w:-]*+)([\s/][^<>]*+)?>)?")
_INLINE = re.compile(
    "a|abbr|b|bdi|cite|code|del|em|font|i|ins|kbd|mark|q|s|small|span|strong|su[bp]|tt|u|wbr"
)
_NOT_SHOWN = (
    "//script | //style | //template | //*[@hidden]"
    " | //*[contains(translate(@style, ' ', ''), 'display:none')]"
)


def mended_xml(text: str) -> str:
    """Bare & and < escaped, HTML's entities spelled out, and any other entity left as text."""

    def mend(found: re.Match[str]) -> str:
        piece = found[0]
        return piece if piece.startswith("<!") else html.escape(decoded(piece))

    return _TO_MEND.sub(mend, _NOT_IN_XML.sub(" ", text))


def decoded(text: str) -> str:
    """Whole entities only: html.unescape alone would find "&copy" in "?a=1&copy=2"."""

    def decode(found: re.Match[str]) -> str:
        known = found[0][1] == "#" or found[0][1:] in html5
        return _NOT_IN_XML.sub(" ", html.unescape(found[0])) if known else found[0]

    return re.sub(_REFERENCE, decode, text)


def folded(text: str) -> str:
    return " ".join(_UNSEEN.sub("", " ".join(text.split())).split())


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def html_as_text(markup: str) -> str:
    """What a reader would see, on one line. What only looks like a tag, as in Vec<T>, stays."""
    if "<" not in markup:
        return folded(decoded(markup[:_MARKUP_READ]))
    from lxml import etree
    from lxml.html import defs, document_fromstring

    if len(markup) > _MARKUP_READ:
        markup = re.sub(r"<[^<>]*+\Z", "", markup[:_MARKUP_READ])
    tags = {name.lower() for name in re.findall(r"</([\w:-]+)", markup)} | defs.tags

    def escape_unless_a_tag(found: re.Match[str]) -> str:
        is_tag = found[0] == "<!--" or (found[2] or "").lower() in tags or re.search("=[\"']", found[3] or "")
        return found[0] if is_tag else "&lt;" + found[0][1:]

    page = document_fromstring(f"<body><p>{_TAG.sub(escape_unless_a_tag, _NOT_IN_XML.sub(' ', markup))}")
    for hidden in page.xpath(_NOT_SHOWN):
        hidden.clear(keep_tail=True)
    pieces = []
    for event, element in etree.iterwalk(page, events=("start", "end", "comment")):
        gap = "" if event == "comment" or _INLINE.fullmatch(element.tag) else " "
        pieces += [gap, (element.text if event == "start" else element.tail) or ""]
    return folded("".join(pieces))


def web_address(written: str, base: str = "") -> str:
    """An absolute http or https address, or ""."""
    written = _UNSEEN.sub("", written).strip()
    if not written or len(written) > _LONGEST_ADDRESS:
        return ""
    try:
        address = urljoin(base, written)
        parts = urlsplit(address)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return ""
    if not usable or re.search(r"\s", parts.netloc):
        return ""
    return parts.scheme + re.sub(r"\s", "%20", address[len(parts.scheme) :])


def feed_address(typed: str) -> str:
    """Also takes feed:// and a bare host name, both as https. "" if it is no web address."""
    address = re.sub(r"(?i)^(feed|rss):(//)?", "", typed.strip().strip('<>"'))
    if not re.match(r"(?i)[a-z][a-z+-]*:(?!\d+(/|$))", address):
        address = "https://" + address.removeprefix("//")
    return web_address(address).partition("#")[0]
