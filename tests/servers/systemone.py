"""A stand-in for a System One server, which validates requests with TypeSafe's own wire models."""

import json
import re

from pydantic import ValidationError
from typesafe_sdk._schemas.models import SystemOneRequest

from servers.base import COMMON_FAULTS, Server, json_response, status

MODELS = ("jev-1.14.0", "jev-1.13.0", "jev-latest", "jev-preview")
SUPPORTS = {"says_nothing": 0.04, "contradicts": 0.01, "supports": 0.95}
SAYS_NOTHING = {"says_nothing": 0.95, "contradicts": 0.02, "supports": 0.03}
CONTRADICTS = {"says_nothing": 0.04, "contradicts": 0.95, "supports": 0.01}


def _words(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return set().union(*map(_words, value))
    return set(re.findall(r"\w+", str(value).lower()))


def _classifies(question):
    return "look_up" in (question.get("criteria") or ())


def _has_claim(state):
    return isinstance(state, dict) and "claim" in state


def _claim_is_in_the_rest(state):
    claim = _words(state["claim"])
    return bool(claim) and claim <= _words({name: part for name, part in state.items() if name != "claim"})


class SystemOneServer(Server):
    """Assign or override `choose` and `noul` to script the answers."""

    def __init__(self, key=None):
        """With a `key` it demands that key, as TypeSafe does; without, it is like a local server."""
        super().__init__()
        self.key = key
        self.longest_state = 32_000 * 4  # characters
        self.states = []  # of reviews
        self.kinds = {"look_up": 0.9, "news": 0.1}  # its answer when asked to classify a question

    def choose(self, state):
        return SUPPORTS if _has_claim(state) and _claim_is_in_the_rest(state) else SAYS_NOTHING

    def noul(self, state):
        """Yes, unless the state has a claim that the rest of it lacks."""
        return 0.05 if _has_claim(state) and not _claim_is_in_the_rest(state) else 0.95

    def error(self, status, message, headers=None):
        kind = "authentication_error" if status in (401, 403) else "api_error"
        return json_response({"detail": {"error_type": kind, "message": message}}, status, headers)

    def answer(self, request):
        authorization = request.headers.get("Authorization")
        if self.key and authorization != f"Bearer {self.key}":
            return self.error(401 if authorization else 403, f"Not a valid key: {authorization}")
        if (request.method, request.path) == ("GET", "/v1/models"):
            models = [{"name": name, "description": "Jev", "release_date": "2026-10-14"} for name in MODELS]
            return json_response({"models": models})
        if (request.method, request.path) != ("POST", "/v1/systemone"):
            return self.error(404, "Not found")
        return self._refusal(request) or json_response(
            self.reply(request.json), headers={"x-typesafe-request-id": f"request-{len(self.requests)}"}
        )

    def reply(self, body):
        if not any(map(_classifies, body["questions"].values())):
            self.states.append(body["state"])
        return {
            "model": MODELS[0] if body["model"] in ("jev-latest", "jev-preview") else body["model"],
            "usage": {"input_tokens": 260 + len(json.dumps(body)) // 4, "output_tokens": 20},
            "answers": {name: self._answer(body["state"], each) for name, each in body["questions"].items()},
        }

    def _refusal(self, request):
        if request.headers.get_content_type() != "application/json":
            return self.error(415, "Unsupported media type")
        try:
            SystemOneRequest.model_validate_json(request.body)
        except ValidationError as error:
            first = error.errors()[0]
            return _invalid(first["loc"], first["msg"], first["type"])
        for name, question in request.json["questions"].items():
            fewest, most = {"choice": (1, 255), "score": (2, 10)}.get(question["type"], (0, 2))
            if not fewest <= len(question.get("criteria") or ()) <= most:
                return _invalid(("questions", name, "criteria"), "Wrong number of criteria", "value_error")
        if len(json.dumps(request.json["state"], ensure_ascii=False)) > self.longest_state:
            return too_long(self, request)
        return None

    def _answer(self, state, question):
        if question["type"] == "noul":
            return {"type": "noul", "noul": self.noul(state)}
        if question["type"] != "choice":
            return {"type": "refusal"}  # Citewell asks no other kind
        given = self.kinds if _classifies(question) else self.choose(state)
        probabilities = {option: given.get(option, 0.0) for option in question["criteria"]}
        choice = max(probabilities, key=probabilities.get)
        even = 1 / len(probabilities)
        confidence = (probabilities[choice] - even) / (1 - even) if even < 1 else 1.0
        return {
            "type": "choice",
            "choice": choice,
            "confidence": round(max(confidence, 0), 6),
            "probabilities": probabilities,
        }


def _invalid(place, message, kind):
    return json_response({"detail": [{"loc": ["body", *place], "msg": message, "type": kind}]}, 422)


def too_long(server, request):
    return json_response({"detail": {"error_type": "max_tokens_exceeded"}}, 400)


def rewriting(change):
    """A fault that passes each honest answer through `change`."""

    def fault(server, request):
        if request.method != "POST":
            return None
        reply = server.reply(request.json)
        return json_response(reply | {"answers": {n: change(a) for n, a in reply["answers"].items()}})

    return fault


def without(*names):
    return rewriting(lambda answer: {name: value for name, value in answer.items() if name not in names})


def approving(noul=None, **fields):
    """An answer that would read as approval to a careless client, spoilt by `fields` or by `noul`."""
    choice = {"type": "choice", "choice": "supports", "confidence": 0.925, "probabilities": SUPPORTS}
    return rewriting(lambda a: choice | fields if a["type"] == "choice" else {"type": "noul", "noul": noul})


def _number(value):
    return approving(value, probabilities={"says_nothing": 0, "contradicts": 0, "supports": value})


def _other_type(answer):
    if answer["type"] == "choice":
        return {"type": "noul", "noul": 0.99}
    return {"type": "choice", "choice": "yes", "confidence": 1, "probabilities": {"yes": 1}}


def _answers(answers):
    return lambda server, request: json_response({"model": MODELS[0], "answers": answers})


# None of these is an answer, to either type of question. OpenRouter's `without("confidence")` and
# `without("probabilities")` are, so they are not listed.
FAULTS = COMMON_FAULTS | {
    "missing answer": _answers({}),
    "another question answered": _answers({"other": {"type": "noul", "noul": 0.99}}),
    "wrong type": rewriting(_other_type),
    "refusal": rewriting(lambda answer: {"type": "refusal"}),
    "unknown option": approving(choice="approved"),
    "choice is not the top": approving(probabilities=SAYS_NOTHING),
    "sum is not 1": approving(probabilities={"says_nothing": 0.5, "contradicts": 0.5, "supports": 0.9}),
    "NaN": _number(float("nan")),
    "above 1": _number(1.04),
    "negative": _number(-0.5),
    "boolean": _number(True),
    "number as text": _number("1"),
    "confidence of 7": approving(7, confidence=7),
    "no numbers": without("confidence", "probabilities", "noul"),
    "error inside a 200": lambda server, request: json_response(
        server.reply(request.json) | {"error": {"code": 502, "message": "The model is down"}}
    ),
    "too long": too_long,
    "422": lambda server, request: _invalid(["state"], "Field required", "missing"),
    "501": status(501),
    "529": status(529),
}
