"""The kinds of sample: the JSON that a model must reply with, and the chat that is made of it."""

import json
from abc import abstractmethod
from typing import Annotated, ClassVar, Literal, TypedDict

from pydantic import BeforeValidator, Field

from techpulse_curation.models.shapes import Shape, Words


class Message(TypedDict):
    role: str
    content: str


EntityType = Literal["organization", "person", "product", "technology", "place"]


class Sample(Shape):
    compared: ClassVar[slice] = slice(None)
    """The messages by which two samples count as duplicates."""

    @abstractmethod
    def chat(self, article: str) -> list[Message]:
        """Empty if nothing in the reply is borne out by the article."""


class Instruction(Sample):
    instruction: Words
    answer: Words

    def chat(self, article: str) -> list[Message]:
        return _turn(self.instruction, self.answer)


class Summary(Sample):
    compared = slice(1, None)  # The article would drown out the summary.

    summary: Words

    def chat(self, article: str) -> list[Message]:
        return _turn(f"Summarize this article.\n\n{article}", self.summary)


class Turn(Shape):
    user: Words
    assistant: Words


class Dialogue(Sample):
    turns: list[Turn] = Field(min_length=2)

    def chat(self, article: str) -> list[Message]:
        return [message for turn in self.turns for message in _turn(turn.user, turn.assistant)]


class Entity(Shape):
    name: Words
    type: Annotated[EntityType, BeforeValidator(lambda name: str(name).lower())]


class Entities(Sample):
    entities: list[Entity]

    def chat(self, article: str) -> list[Message]:
        named = {entity.name: entity.model_dump() for entity in self.entities if entity.name in article}
        request = f"List the named entities in this article, with their types, as JSON.\n\n{article}"
        return _turn(request, json.dumps(list(named.values()), ensure_ascii=False)) if named else []


class Judgement(Shape):
    score: int = Field(ge=1, le=5)


KINDS: dict[str, type[Sample]] = {
    "instruction": Instruction,
    "summary": Summary,
    "dialogue": Dialogue,
    "entities": Entities,
}


def transcript(messages: list[Message]) -> str:
    return "\n\n".join(f"{message['role'].capitalize()}: {message['content']}" for message in messages)


def _turn(user: str, assistant: str) -> list[Message]:
    return [Message(role="user", content=user), Message(role="assistant", content=assistant)]
