"""The address and title in one entry of a source list."""

import re

from citewell.report.inline import read_inline

_ADDRESS = re.compile(r"(?:https?://|file:/)[^\s<>\"]++", re.IGNORECASE)
_SEPARATOR = re.compile(r"(: | [-–—|] |, | \(|\)\.?$)")
_FILE_NAME = re.compile(
    r".*\w\.(?:pdf|docx?|md|markdown|txt|html?|csv|xlsx?|pptx?|rtf|odt|json)", re.IGNORECASE
)
_SCHEMELESS = re.compile(r"(?:[a-z0-9-]++\.)++[a-z]{2,}/\S*+")
_EDGES = " :：,;|-–—"


def read_entry(entry: str) -> tuple[str, str]:
    """(address, title); either may be ""."""
    # Exporters escape these even inside a bare address.
    pieces, _ = read_inline(re.sub(r"\\([_&=#~-])", r"\1", entry))
    text = " ".join("".join(piece.text for piece in pieces).split())
    links = [piece.link for piece in pieces if piece.link]
    # A title may itself name a site, as in "Prices | www.a.example: https://a.example/prices".
    written = [link for link in links if not link.lower().startswith("www.")]
    address = next(iter([*written, *_ADDRESS.findall(text), *links]), "") or _file_name(text)
    if address and (query := re.search(re.escape(address) + r"\[[^\s\]]*+\]=\S++", text)):
        address = query[0]  # "?id[]=3"
    title = _without(text, address)
    if address.lower().startswith("www.") or _SCHEMELESS.fullmatch(address):
        address = f"https://{address}"
    return address, title


def _file_name(text: str) -> str:
    fields = [field.strip(' "“”').rstrip(".") for field in _SEPARATOR.split(text)[::2]]
    return next((f for f in reversed(fields) if _FILE_NAME.fullmatch(f) or _SCHEMELESS.fullmatch(f)), "")


def _without(text: str, address: str) -> str:
    before, _, after = text.partition(address) if address else (text, "", "")
    before = re.sub(r"\b(?:URL|Link|Available at|Retrieved from):? $", "", before.removesuffix("("))
    halves = before.strip(_EDGES), after.lstrip(").").strip(_EDGES)
    title = " ".join(half for half in halves if half)
    return title[1:-1] if re.fullmatch(r'"[^"]*"', title) else title
