"""Asking a chat model for a reply in a schema."""

from dataclasses import replace
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from citewell.concurrency import Cancel
from citewell.errors import MalformedReplyError
from citewell.ports import ChatModel, Prompt


class Shape(BaseModel):
    """Gives the closed schema that strict providers demand, yet tolerates a reply with extra fields."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


S = TypeVar("S", bound=Shape)


def ask_for(shape: type[S], chat: ChatModel, prompt: Prompt, cancel: Cancel) -> S:
    reply = chat.complete(replace(prompt, schema=shape.model_json_schema()), cancel)
    try:
        return shape.model_validate_json(reply.text)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"])) or "the reply"
        raise MalformedReplyError(
            f"{chat.name} did not follow the schema ({place}: {first['msg']})."
        ) from None
