"""The settings, and settings.toml."""

from dataclasses import dataclass, field
from typing import Literal

ChatProvider = Literal["nebius", "groq", "openai", "anthropic", "openrouter", "ollama", "compatible"]
OnFailure = Literal["label", "block", "fallback"]


@dataclass(frozen=True)
class WriterSettings:
    provider: Literal["quotes"] | ChatProvider = "quotes"
    url: str = ""
    model: str = ""
    fast_model: str = ""


@dataclass(frozen=True)
class SearchSettings:
    provider: Literal["tavily", "none"] = "tavily"
    url: str = ""


@dataclass(frozen=True)
class ReviewerSettings:
    provider: Literal["builtin", "systemone"] = "builtin"
    url: str = ""
    model: str = ""
    threshold: float = 0.70
    on_failure: OnFailure = "label"


@dataclass(frozen=True)
class FetchSettings:
    allow_hosts: tuple[str, ...] = ()


@dataclass(frozen=True)
class ModelSettings:
    folder: str = ""  # instead of downloading


@dataclass(frozen=True)
class Settings:
    writer: WriterSettings = field(default_factory=WriterSettings)
    search: SearchSettings = field(default_factory=SearchSettings)
    reviewer: ReviewerSettings = field(default_factory=ReviewerSettings)
    fetch: FetchSettings = field(default_factory=FetchSettings)
    models: ModelSettings = field(default_factory=ModelSettings)
