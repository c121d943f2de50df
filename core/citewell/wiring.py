"""From settings and keys to the services that they name. Nothing else chooses a provider."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import cache

from citewell.concurrency import Cancel
from citewell.errors import CitewellError
from citewell.ports import ChatModel, SystemOne
from citewell.research.chat_writer import ChatWriter
from citewell.research.pipeline import Team
from citewell.research.quotes import QuotesWriter
from citewell.review.builtin import BuiltinReviewer
from citewell.review.cache import CachedReviewer, VerdictStore
from citewell.review.chat import ChatReviewer
from citewell.review.circuit import Circuits, GuardedChat, GuardedSystemOne
from citewell.review.escalation import EscalatingReviewer
from citewell.review.fallback import FallbackReviewer
from citewell.review.reviewer import Reviewer
from citewell.review.systemone import SystemOneReviewer
from citewell.services.chat import list_chat_models, open_chat
from citewell.services.chat_choices import ChatChoice, escalation_choice, reviewer_choice, writer_choice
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
    circuits: Circuits
    verdicts: VerdictStore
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

    def models_on_offer(self, section: str, cancel: Cancel) -> list[str]:
        if section == "reviewer" and self.settings.reviewer.provider != "chat":
            return self.system_one().list_models(cancel)
        choice = self.choice(section)
        return list_chat_models(choice.provider, choice.url, self._key(choice.key_name), cancel)

    def choice(self, section: str) -> ChatChoice:
        find = {"writer": writer_choice, "reviewer": reviewer_choice, "escalation": escalation_choice}
        if choice := find[section](self.settings):
            return choice
        raise CitewellError(f"The {section} has no chat model. Give it an address and a model in Settings.")

    def reviewing_chat(self, choice: ChatChoice) -> ChatModel:
        def opened() -> ChatModel:
            return open_chat(choice.provider, choice.url, choice.model, self._key(choice.key_name))

        return GuardedChat(choice.name, opened, self.circuits.of(choice.server))

    def reviewing_system_one(self) -> SystemOne:
        return GuardedSystemOne(self.system_one(), self.circuits.of(self.settings.reviewer.server))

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

    def builtin(self) -> Reviewer:
        return BuiltinReviewer(*_local_models(self.settings.models.folder))

    def reviewer(self) -> Reviewer:
        chosen = self.settings.reviewer
        if chosen.provider == "builtin":
            return self._routed(self.builtin())
        if chosen.provider == "chat":
            remote = self._routed(self._chat_reviewer(self.choice("reviewer")))
        else:
            server = _with_revision(f"{chosen.url} {self.system_one().model}")
            remote = self._routed(SystemOneReviewer(self.reviewing_system_one(), chosen.threshold, server))
        if chosen.on_failure == "fallback":
            return FallbackReviewer(remote, self._routed(self.builtin()))
        return remote

    def _routed(self, reviewer: Reviewer) -> Reviewer:
        """Cached twice, so that a failed escalation does not cost the first verdict as well."""
        cached = CachedReviewer(reviewer, self.verdicts)
        choice = escalation_choice(self.settings)
        if not choice or (second := self._chat_reviewer(choice)).identity == reviewer.identity:
            return cached
        return CachedReviewer(EscalatingReviewer(cached, second), self.verdicts)

    def _chat_reviewer(self, choice: ChatChoice) -> Reviewer:
        return ChatReviewer(self.reviewing_chat(choice), _with_revision(choice.server))

    def _key(self, service: str) -> str:
        return self.typed_key or self.keys.get(service)


def _with_revision(server: str) -> str:
    """An alias may mean another model tomorrow, so its verdicts are cached only for the day."""
    return f"{server} {datetime.now().astimezone():%F}" if server.endswith(("latest", "preview")) else server
