"""A provider's preset, with the analyst's address, model and key checked and filled in."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from citewell.errors import CitewellError
from citewell.services.keys import check_sendable
from citewell.services.presets import Preset, presets

# People paste the address from a provider's examples, with the part that the shape adds itself.
_ADDED_PATH = {
    "openai": r"/chat/completions$",
    "anthropic": r"/v1(/messages)?$",
    "ollama": r"/(v1(/chat/completions)?|api(/chat)?)$",
}


@dataclass(frozen=True)
class Endpoint:
    preset: Preset
    url: str
    model: str
    key: str = field(repr=False)


def find_endpoint(provider: str, url: str, model: str, key: str) -> Endpoint:
    preset = presets().get(provider)
    if preset is None:
        raise CitewellError(f"There is no provider {provider!r}. Choose one of: {', '.join(presets())}.")
    address = _checked_address(preset, url.strip() or preset.url)
    return Endpoint(preset, address, model.strip() or preset.model, _checked_key(preset, key.strip()))


def _checked_address(preset: Preset, url: str) -> str:
    if not _is_plain_address(url):  # not repeated in the message: it may hold a password
        example = preset.url or "http://localhost:1234/v1"
        raise CitewellError(
            f"{preset.title} needs an address such as {example}, with no password or query in it. "
            "Enter it in Settings."
        )
    return re.sub(_ADDED_PATH[preset.shape], "", url.rstrip("/"))


def _is_plain_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        named = bool((parts.hostname or "").encode("idna")) and parts.port != 0
    except ValueError:
        return False
    extras = "@" in parts.netloc or re.search(r"[\s?#]", url)
    return named and parts.scheme in ("http", "https") and url.isprintable() and not extras


def _checked_key(preset: Preset, key: str) -> str:
    if preset.needs_key and not key:
        raise CitewellError(
            f"{preset.title} needs a key. Enter it in Settings, or set {preset.key_variable}."
        )
    check_sendable(key, preset.title)
    return key
