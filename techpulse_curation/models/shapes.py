"""The JSON that a chat model must reply with."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict


def _said_something(text: str) -> str:
    if not re.search(r"\w", text):  # As when a model copies the "..." of the template.
        raise ValueError("it has no word")
    return text.strip()


Words = Annotated[str, AfterValidator(_said_something)]


class Shape(BaseModel):
    # A server that enforces the schema must be told to add nothing, but a reply that does is still good.
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})

    @classmethod
    def parse(cls, reply: str) -> Self:
        """Reads past a model's thinking, a code fence or a word of preamble. Raises ValidationError."""
        answer = reply.rpartition("</think>")[2]
        return cls.model_validate_json(answer[answer.find("{") : answer.rfind("}") + 1])

    @classmethod
    def response_format(cls) -> dict[str, Any]:
        schema = {"name": cls.__name__, "strict": True, "schema": cls.model_json_schema()}
        return {"type": "json_schema", "json_schema": schema}
