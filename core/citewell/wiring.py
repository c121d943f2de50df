"""From settings and keys to the services that they name. Nothing else chooses a provider."""

from dataclasses import dataclass
from datetime import date
from functools import cache

from citewell.concurrency import Cancel
from citewell.ports import ChatModel
from citewell.research.chat_writer import ChatWriter
from citewell.research.pipeline import Team
from citewell.research.quotes import QuotesWriter
from citewell.review.builtin import BuiltinReviewer
from citewell.review.fallback import FallbackReviewer
from citewell.review.reviewer import Reviewer
from citewell.review.systemone import SystemOneReviewer
from citewell.services.chat import list_chat_models, open_chat
from citewell.services.entailment import EntailmentModel
from citewell.services.keys import Keys
from citewell.services.models import RERANKER, Models
from citewell.services.reranker import Reranker
from citewell.services.systemone import SystemOneClient
from citewell.services.tavily import Tavily
from citewell.settings import Settings
from citewell.sources.fetch import Fetcher
from citewell.sources.ranking import Ranker


@cache
def _local_models(folder: str) -> tuple[EntailmentModel, Reranker]:
    """One copy in memory for all runs."""
    models = Models(folder)
    return EntailmentModel(models), Reranker(models)


@dataclass(frozen=True)
class Wiring:
    settings: Settings
    keys: Keys
    typed_key: str = ""  # tried in place of the stored one

    def team(self, web: bool, today: date) -> Team:
        writer = self.settings.writer
        chat = None if writer.provider == "quotes" else self.chat(writer.model)
        return Team(
            planner=self.chat(writer.fast_model) if chat and writer.fast_model else chat,
            web=self.search() if web else None,
            fetcher=self.fetcher(),
            ranker=self.ranker(),
            writer=ChatWriter(chat, today) if chat else QuotesWriter(),
            reviewer=self.reviewer(),
        )

    def chat(self, model: str) -> ChatModel:
        writer = self.settings.writer
        return open_chat(writer.provider, writer.url, model, self._key(writer.provider))

    def chat_models(self, cancel: Cancel) -> list[str]:
        writer = self.settings.writer
        return list_chat_models(writer.provider, writer.url, self._key(writer.provider), cancel)

    def search(self) -> Tavily:
        return Tavily(self.settings.search.url, self._key("tavily"))

    def system_one(self) -> SystemOneClient:
        return SystemOneClient(
            self.settings.reviewer.url, self.settings.reviewer.model, self._key("systemone")
        )

    def fetcher(self) -> Fetcher:
        return Fetcher(self.settings.fetch.allow_hosts)

    def ranker(self) -> Ranker:
        folder = self.settings.models.folder
        return Ranker(_local_models(folder)[1], lambda: RERANKER not in Models(folder).missing())

    def reviewer(self) -> Reviewer:
        chosen = self.settings.reviewer
        builtin = BuiltinReviewer(*_local_models(self.settings.models.folder))
        if chosen.provider == "builtin":
            return builtin
        remote = SystemOneReviewer(self.system_one(), chosen.threshold)
        return FallbackReviewer(remote, builtin) if chosen.on_failure == "fallback" else remote

    def _key(self, service: str) -> str:
        return self.typed_key or self.keys.get(service)
