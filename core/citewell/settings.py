"""The settings, and settings.toml.

Reading is strict: a typo that fell back to a default could send the analyst's text to a cloud service.
Messages never quote a value, because it might be a key.
"""

import difflib
import itertools
import os
import re
import tempfile
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping, MutableMapping
from dataclasses import asdict, dataclass, field
from datetime import time
from pathlib import Path
from typing import Any, Literal, get_args, get_type_hints
from urllib.parse import urlsplit

from citewell.errors import CitewellError

FILE_NAME = "settings.toml"
LOWEST_THRESHOLD = 0.5  # below it, a claim could be green although support is less likely than not

ChatProvider = Literal["nebius", "groq", "openai", "anthropic", "openrouter", "ollama", "compatible"]
OnFailure = Literal["label", "block", "fallback"]

BUILTIN_SOURCES = ("hackernews", "arxiv", "github", "producthunt")
RANGES = {"every_minutes": (5, 7 * 24 * 60), "keep_months": (1, 1200), "smtp_port": (1, 65535)}


@dataclass(frozen=True)
class WriterSettings:
    provider: Literal["quotes"] | ChatProvider = "quotes"
    url: str = ""
    model: str = ""
    fast_model: str = ""


@dataclass(frozen=True)
class SearchSettings:
    provider: Literal["tavily", "searxng", "none"] = "tavily"
    url: str = ""


@dataclass(frozen=True)
class ReviewerSettings:
    provider: Literal["builtin", "systemone", "chat"] = "builtin"
    url: str = ""
    model: str = ""
    threshold: float = 0.70
    on_failure: OnFailure = "label"

    @property
    def server(self) -> str:
        return f"{self.url} {self.model}"


@dataclass(frozen=True)
class EscalationSettings:
    provider: Literal["none"] | ChatProvider = "none"
    url: str = ""
    model: str = ""
    fast_model: str = ""  # used if `model` is blank


@dataclass(frozen=True)
class FetchSettings:
    allow_hosts: tuple[str, ...] = ()
    archive_url: str = ""  # in place of the Internet Archive


@dataclass(frozen=True)
class ModelSettings:
    folder: str = ""  # instead of downloading


@dataclass(frozen=True)
class PrivacySettings:
    private: bool = False


@dataclass(frozen=True)
class RadarSettings:
    builtin: tuple[str, ...] = BUILTIN_SOURCES
    schedule: bool = False
    every_minutes: int = 60
    arxiv_categories: tuple[str, ...] = ("cs.AI", "cs.CL")
    keep_months: int = 6  # unsaved items, from when they were first seen
    hackernews_url: str = ""  # these four stand in for the sources' own addresses
    arxiv_url: str = ""
    github_url: str = ""
    producthunt_url: str = ""


@dataclass(frozen=True)
class DigestSettings:
    daily: bool = False
    at: str = "07:30"  # local time, always as HH:MM
    folder: str = ""
    email_to: str = ""  # several are separated by commas
    email_from: str = ""
    smtp_host: str = ""
    smtp_port: int = 587
    smtp_user: str = ""
    slack: bool = False


@dataclass(frozen=True)
class TracingSettings:
    provider: Literal["none", "langfuse", "langsmith", "otlp"] = "none"
    url: str = ""
    project: str = ""  # LangSmith's


@dataclass(frozen=True)
class Price:
    """Dollars a million tokens."""

    input: float
    output: float


@dataclass(frozen=True)
class Settings:
    writer: WriterSettings = field(default_factory=WriterSettings)
    search: SearchSettings = field(default_factory=SearchSettings)
    reviewer: ReviewerSettings = field(default_factory=ReviewerSettings)
    fetch: FetchSettings = field(default_factory=FetchSettings)
    models: ModelSettings = field(default_factory=ModelSettings)
    escalation: EscalationSettings = field(default_factory=EscalationSettings)
    privacy: PrivacySettings = field(default_factory=PrivacySettings)
    prices: Mapping[str, Price] = field(default_factory=dict, hash=False)  # by model
    radar: RadarSettings = field(default_factory=RadarSettings)
    digest: DigestSettings = field(default_factory=DigestSettings)
    tracing: TracingSettings = field(default_factory=TracingSettings)


_SECTIONS: Mapping[str, Any] = get_type_hints(Settings)
_SECRET_NAME = re.compile(r"(key|token|secret|password)s?$", re.IGNORECASE)
_WHERE_KEYS_BELONG = (
    "Keys do not belong in this file. Remove it, and enter the key in Settings (it goes to the system "
    "keyring) or set the service's environment variable, such as TAVILY_API_KEY."
)


class _Mistake(Exception):
    """Says the place and the fix; the caller adds the file."""


def home_folder() -> Path:
    """Where the library and the settings live. It may not exist yet."""
    if chosen := os.environ.get("CITEWELL_HOME"):
        return Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_data_path("citewell", appauthor=False)


def load_settings(home: Path) -> Settings:
    path = home / FILE_NAME
    try:
        return _settings(_tables(_read(path)))
    except _Mistake as mistake:
        raise CitewellError(f"The settings in {path} cannot be used. {mistake}") from None
    except OSError as error:
        raise CitewellError(
            f"{path} cannot be read ({error.strerror}). Check that it is a file that you may read."
        ) from None


def save_settings(home: Path, settings: Settings) -> None:
    """Replace the file in one step, keeping its comments. A broken file is first copied beside it."""
    import tomlkit

    try:
        wanted = asdict(_settings(asdict(settings)))
    except _Mistake as mistake:
        raise CitewellError(f"The settings were not saved. {mistake}") from None
    path = home / FILE_NAME
    try:
        home.mkdir(parents=True, exist_ok=True)
        document = tomlkit.parse(_text_to_keep(path))
        _drop_mistakes(document)
        for section, values in wanted.items():
            table = document.setdefault(section, tomlkit.table())
            for name in set(table) - set(values):  # an unknown name, or a price that was removed
                del table[name]
            for name, value in values.items():
                written = list(value) if isinstance(value, tuple) else value
                if table.get(name) != written or isinstance(table.get(name), bool) != isinstance(value, bool):
                    table[name] = written
        _replace(path.resolve(), tomlkit.dumps(document))
    except OSError as error:
        raise CitewellError(
            f"The settings could not be saved to {path} ({error.strerror}). "
            "Check that the folder is writable and the disk has room."
        ) from None


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        if path.is_symlink():
            raise _Mistake("It is a link to a file that is missing. Restore it or remove the link.") from None
        return ""
    except UnicodeDecodeError:
        raise _Mistake("It is not UTF-8 text. Save it again as UTF-8.") from None


def _tables(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise _Mistake(
            f"It is not valid TOML: {error}. Correct that line (text goes in straight quotes, a Windows "
            "path in single ones), or delete the file to start from the defaults."
        ) from None


def _settings(tables: Mapping[str, Any]) -> Settings:
    if secret := next(_secret_places(tables), None):
        raise _Mistake(f"`{secret}` looks like a key. {_WHERE_KEYS_BELONG}")
    for section, table in tables.items():
        if not isinstance(table, dict):
            raise _Mistake(f"`{section}` is out of place. Put each setting under a heading such as [writer].")
        if section not in _SECTIONS:
            raise _Mistake(f"There is no table [{section}]. {_advice(section, _SECTIONS)}")
    return Settings(**{section: _section(section, tables.get(section, {})) for section in _SECTIONS})


def _secret_places(table: Mapping[str, Any]) -> Iterator[str]:
    for name, value in table.items():
        if _SECRET_NAME.search(name) and not name.endswith("_tokens"):
            yield name
        elif isinstance(value, dict):
            yield from (f"{name}.{place}" for place in _secret_places(value))


def _section(section: str, table: Mapping[str, Any]) -> Any:
    if section == "prices":
        return {model.strip(): _price(entry) for model, entry in table.items()}
    kinds = get_type_hints(_SECTIONS[section])
    values = {}
    for name, value in table.items():
        if name not in kinds:
            raise _Mistake(f"[{section}] has no setting `{name}`. {_advice(name, kinds)}")
        try:
            values[name] = _value(name, kinds[name], value)
        except _Mistake as mistake:
            raise _Mistake(f"In [{section}], `{name}` {mistake}") from None
    return _SECTIONS[section](**values)


def _price(entry: object) -> Price:
    if (
        not isinstance(entry, dict)
        or entry.keys() != {"input", "output"}
        or not all(type(dollars) in (int, float) and 0 <= dollars < 1e6 for dollars in entry.values())
    ):
        raise _Mistake(
            "In [prices], give each model's name in quotes, then its dollars a million tokens, "
            'such as "my-model" = { input = 1.0, output = 3.0 }.'
        )
    return Price(float(entry["input"]), float(entry["output"]))


def _value(name: str, kind: Any, value: object) -> object:
    if kind is bool:
        if not isinstance(value, bool):
            raise _Mistake("must be true or false, without quotes.")
        return value
    if name in RANGES:
        return _whole_number(value, *RANGES[name])
    if read := _READERS.get(name):
        return read(value)
    if not isinstance(value, str):
        raise _Mistake("must be text. Put it in quotes.")
    text = value.strip()
    if choices := _choices(kind):
        if text.lower() not in choices:
            raise _Mistake(f"is not one that Citewell knows. {_advice(text, choices)}")
        return text.lower()
    return _url(text) if name.endswith("url") and text else text


def _choices(kind: Any) -> list[str]:
    """The words of a Literal, or of a union of them."""
    return [word for part in get_args(kind) for word in ([part] if isinstance(part, str) else _choices(part))]


def _threshold(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not LOWEST_THRESHOLD <= value <= 1:
        raise _Mistake(f"must be a number from {LOWEST_THRESHOLD} to 1, without quotes, such as 0.7.")
    return float(value)


def _hosts(value: object) -> tuple[str, ...]:
    entries = [value] if isinstance(value, str) else value
    if not isinstance(entries, list | tuple) or not all(
        isinstance(entry, str) and "://" not in entry for entry in entries
    ):
        raise _Mistake('must list host names without http://, such as ["wiki.example.com", "10.0.0.5"].')
    return tuple(host for entry in entries for host in entry.lower().replace(",", " ").split())


def _whole_number(value: object, least: int, most: int) -> int:
    if type(value) is not int or not least <= value <= most:
        raise _Mistake(f"must be a whole number from {least} to {most}, without quotes.")
    return value


def _listed(value: object, example: str) -> list[str]:
    """A list of texts, or one text with commas."""
    entries = [value] if isinstance(value, str) else value
    if not isinstance(entries, list | tuple) or not all(isinstance(entry, str) for entry in entries):
        raise _Mistake(f"must be a list of texts in quotes, such as {example}.")
    return [part.strip() for entry in entries for part in re.split("[,;]", entry) if part.strip()]


def _builtin_sources(value: object) -> tuple[str, ...]:
    names = ["".join(name.lower().split()) for name in _listed(value, '["arxiv", "github"]')]
    for name in names:
        if name not in BUILTIN_SOURCES:
            raise _Mistake(f"names a source that is not built in. {_advice(name, BUILTIN_SOURCES)}")
    return tuple(dict.fromkeys(names))


def _categories(value: object) -> tuple[str, ...]:
    example = '["cs.AI", "econ.GN"]'
    names = [name for entry in _listed(value, example) for name in entry.replace("+", " ").split()]
    if not all(re.fullmatch(r"[A-Za-z-]+(\.[A-Za-z-]+)?", name) for name in names):
        raise _Mistake(f"must list arXiv's short names, such as {example}.")
    return tuple(dict.fromkeys(names))


def _time_of_day(value: object) -> str:
    if isinstance(value, time):
        return f"{value:%H:%M}"
    if isinstance(value, str) and (found := re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", value.strip())):
        return f"{found[1]:0>2}:{found[2]}"
    raise _Mistake('must be a time on the 24-hour clock, in quotes, such as "07:30".')


_READERS: Mapping[str, Callable[[object], object]] = {
    "threshold": _threshold,
    "allow_hosts": _hosts,
    "builtin": _builtin_sources,
    "arxiv_categories": _categories,
    "at": _time_of_day,
    "email_to": lambda value: ", ".join(_listed(value, '["me@example.com"]')),
}


def _url(text: str) -> str:
    wrong = _Mistake("must be a whole address, such as http://localhost:11434, or empty.")
    try:
        parts = urlsplit(text)
        port = parts.port
    except ValueError:
        raise wrong from None
    if parts.scheme not in ("http", "https") or not parts.hostname or port == 0 or re.search(r"\s", text):
        raise wrong
    if "@" in parts.netloc or "?" in text:
        raise _Mistake(f"has a password or a `?` part. {_WHERE_KEYS_BELONG}")
    return text.rstrip("/")


def _advice(word: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(word.lower(), known, n=1)
    return (f"Did you mean `{close[0]}`? " if close else "") + f"Use one of: {', '.join(known)}."


def _text_to_keep(path: Path) -> str:
    """The file's text if it is TOML at all. Leaves a copy of a file that would not load."""
    kept = ""
    try:
        text = _read(path)
        tables = _tables(text)
        kept = text
        _settings(tables)
    except _Mistake:
        if path.exists():
            copies = (path.with_name(f"settings.broken-{number}.toml") for number in itertools.count(1))
            copy = next(copy for copy in copies if not copy.exists())
            copy.touch(mode=0o600)  # what broke it may be a key
            copy.write_bytes(path.read_bytes())
    return kept


def _drop_mistakes(document: MutableMapping[str, Any]) -> None:
    """Remove what would keep the saved file from loading."""
    for section, table in list(document.items()):
        if section not in _SECTIONS or not isinstance(table, dict):
            del document[section]
            continue
        for name in list(table):
            if any(_secret_places({name: table[name]})):
                del table[name]


def _replace(path: Path, text: str) -> None:
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".settings-")
    temporary = Path(name)
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
