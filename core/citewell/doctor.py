"""What works on this computer. Only reviewers are contacted: never the search service or the writer."""

from collections.abc import Callable
from dataclasses import dataclass

from citewell import probes
from citewell.concurrency import Cancel
from citewell.errors import CitewellError
from citewell.wiring import Wiring


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


@dataclass(frozen=True)
class Health:
    checks: tuple[Check, ...]
    live_reviewer: str | None  # the provider that would review a claim now


def checked(name: str, probe: Callable[[], str]) -> Check:
    try:
        return Check(name, True, probe())
    except CitewellError as error:
        return Check(name, False, str(error))


def check_reviewers(wiring: Wiring, cancel: Cancel) -> Health:
    chosen = wiring.settings.reviewer
    checks = [checked("models", lambda: probes.models(wiring))]
    if chosen.provider == "builtin":
        checks.append(checked("reviewer", lambda: probes.builtin(wiring, cancel)))
    else:
        checks.append(checked("reviewer", lambda: probes.reviewer(wiring, cancel)))
    live = chosen.provider if checks[-1].ok else None
    if chosen.provider != "builtin" and chosen.on_failure == "fallback":
        checks.append(checked("fallback", lambda: probes.builtin(wiring, cancel)))
        live = live or ("builtin" if checks[-1].ok else None)
    if wiring.settings.escalation.provider != "none":
        checks.append(checked("escalation", lambda: probes.escalation(wiring, cancel)))
    return Health(tuple(checks), live)
