"""From bytes to a saved text. The content decides the reader; each is imported when first needed."""

import re
from pathlib import PurePosixPath

from citewell.concurrency import Cancel
from citewell.report.sources import SourceState
from citewell.sources.limits import is_pdf, is_zip
from citewell.sources.outcomes import Document, Unreadable
from citewell.sources.readability import require_text, screen_web_page

_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdown", ".mdx")
_TABLE_SUFFIXES = (".csv", ".tsv")
_BINARY_SUFFIXES = (".pdf", ".docx", ".xlsx", ".xlsm", ".pptx")
_OLD_SUFFIXES = (".doc", ".xls", ".xlsb", ".ppt")  # opened, so that the refusal can name its cause
SUFFIXES = frozenset(
    {
        ".txt",
        ".text",
        *_BINARY_SUFFIXES,
        *_OLD_SUFFIXES,
        *_TABLE_SUFFIXES,
        *_HTML_SUFFIXES,
        *_MARKDOWN_SUFFIXES,
    }
)

# Never contacted. Like a browser, w3lib weighs its guess by the country domain; unweighted, "£5" is "Ł5".
_WESTERN = "https://example.uk/"
_LEGACY_ENCODING = (
    "It is in an older text encoding, not UTF-8, so its letters and currency signs could be misread. "
    'Save it as UTF-8 (in Excel, as "CSV UTF-8" or .xlsx).'
)
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_HTML_DOCUMENT = re.compile(r"\s*(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<(!doctype html|html|head|body)\b", re.I)
_HTML_TAG = re.compile(r"<(html|head|body|title|div|p|h1|table|article|br|script)[\s/>]", re.I)


def extract(content: bytes, url: str, content_type: str, cancel: Cancel) -> Document:
    """Raises Unreadable. `content_type` is the server's word, or "" for a file."""
    if is_pdf(content):
        from citewell.sources.formats.pdf import read_pdf

        return require_text(read_pdf(content, cancel))
    if is_zip(content):
        return require_text(_extract_office(content, cancel))
    if content.startswith((_OLD_OFFICE, b"{\\rtf")):
        raise _old_or_locked(content)
    try:
        guessable = not url.startswith("file:") or _names_its_encoding(content)
        text = decode(content, content_type) if guessable else decode_own(content)
    except Unreadable:
        _refuse_if_misnamed(url)
        raise
    return _extract_text(text, url, content_type.lower())


def decode(content: bytes, content_type: str) -> str:
    from w3lib.encoding import html_to_unicode

    return _as_text(html_to_unicode(content_type, content, url=_WESTERN)[1])


def decode_own(content: bytes) -> str:
    """A file's text. No guess is safe: the bytes of "Plzeň" in one code page are "Plzeò" in another."""
    from w3lib.encoding import read_bom

    try:
        return _as_text(content.decode(read_bom(content)[0] or "utf-8").removeprefix("\ufeff"))
    except UnicodeDecodeError:
        _as_text(content.decode("latin-1"))  # what is no text at all needs other advice
        raise Unreadable(SourceState.REFUSED, _LEGACY_ENCODING) from None


def _names_its_encoding(content: bytes) -> bool:
    from w3lib.encoding import html_body_declared_encoding

    return content.lstrip().startswith(b"<") and bool(html_body_declared_encoding(content))


def _as_text(text: str) -> str:
    if len(_CONTROL.findall(text, 0, 100_000)) > 1 + min(len(text), 100_000) / 100:
        raise unknown_type()
    return text.replace("\r\n", "\n").replace("\r", "\n")


def unknown_type() -> Unreadable:
    reason = (
        "It is not a type that Citewell reads. Save it as PDF, Word (.docx), Excel (.xlsx), "
        "PowerPoint (.pptx), CSV, HTML, Markdown or UTF-8 text."
    )
    return Unreadable(SourceState.REFUSED, reason)


def _extract_office(content: bytes, cancel: Cancel) -> Document:
    from citewell.sources.formats.office import part_names

    parts = part_names(content)
    if "xl/workbook.xml" in parts:
        from citewell.sources.formats.excel import read_excel

        return read_excel(content, cancel)
    if "ppt/presentation.xml" in parts:
        from citewell.sources.formats.powerpoint import read_powerpoint

        return read_powerpoint(content, cancel)
    if "xl/workbook.bin" in parts:
        raise Unreadable(SourceState.REFUSED, "It is a binary Excel workbook (.xlsb). Save it as .xlsx.")
    from citewell.sources.formats.word import read_word

    return read_word(content)


def _old_or_locked(content: bytes) -> Unreadable:
    if "EncryptedPackage".encode("utf-16-le") in content:
        return Unreadable(SourceState.REFUSED, "It has a password. Save a copy with no password.")
    reason = "It is an old Office file (.doc, .xls, .ppt, .rtf). Save it as .docx, .xlsx or .pptx."
    return Unreadable(SourceState.REFUSED, reason)


def _suffix(url: str) -> str:
    return PurePosixPath(re.split(r"[?#]", url)[0]).suffix.lower()


def _refuse_if_misnamed(url: str) -> None:
    """For content that is known to be neither a PDF nor an Office file."""
    if url.startswith("file:") and (suffix := _suffix(url)) in _BINARY_SUFFIXES:
        raise Unreadable(SourceState.EMPTY, f"It is empty, damaged or not a {suffix} file. Save it again.")


def _extract_text(text: str, url: str, content_type: str) -> Document:
    from citewell.sources.formats.delimited import read_delimited
    from citewell.sources.formats.html import read_html
    from citewell.sources.formats.markdown import read_markdown
    from citewell.sources.formats.text import read_text

    own = url.startswith("file:")
    suffix = _suffix(url)
    markdown = suffix in _MARKDOWN_SUFFIXES or "markdown" in content_type
    tagged = bool(_HTML_TAG.search(text))
    said_html = "html" in content_type or suffix in _HTML_SUFFIXES
    if _HTML_DOCUMENT.match(text) or (tagged and (said_html or (not markdown and text.lstrip()[0] == "<"))):
        return read_html(text, own=own)
    _refuse_if_misnamed(url)
    # Many programs export tab-separated text and call it .xls.
    if suffix in (*_TABLE_SUFFIXES, ".xls") or content_type.startswith(("text/csv", "text/tab-sep")):
        document = require_text(read_delimited(text))
    else:
        document = require_text(read_markdown(text) if markdown else read_text(text))
    return document if own else screen_web_page(document)
