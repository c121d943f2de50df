"""Marker values for every secret, and a search for them in whatever Citewell writes."""

import io
import zipfile
from base64 import b64encode
from urllib.parse import unquote_to_bytes

from pypdf import PdfReader

SECRETS = [
    "groq",
    "anthropic",
    "ollama",
    "openai",
    "systemone",
    "tavily",
    "smtp",
    "slack",
    "langfuse",
    "langfuse_public",
    "langsmith",
    "otlp",
    "proxy",
]


def _core(name):
    """Shaped like no known key, so that scrubbing cannot hide a leak."""
    return f"Zq{name.title().replace('_', '')}MarkerWvx"


MARKERS = {name: f"{_core(name)}+/=" for name in SECRETS}


def _forms(name):
    core = _core(name).encode()
    yield from (core, core.lower(), core.decode().encode("utf-16-le"), core.hex().encode())
    for before in range(3):  # Base64 differs with what comes before; its two ends depend on their neighbours
        for alphabet in (b"+/", b"-_"):
            yield b64encode(b"x" * before + core, alphabet)[4:-4]


def _readings(content):
    yield content
    yield unquote_to_bytes(content)
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for name in archive.namelist():
                yield from _readings(archive.read(name))
    elif content.startswith(b"%PDF"):
        text = "".join(page.extract_text() for page in PdfReader(io.BytesIO(content)).pages)
        yield "".join(text.split()).encode()


def leaks(places):
    """(place, secret) for each marker that is found. `places` maps names to bytes."""
    forms = [(secret, form) for secret in SECRETS for form in _forms(secret)]
    return {
        (place, secret)
        for place, content in places.items()
        for reading in _readings(content)
        for secret, form in forms
        if form in reading
    }


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
