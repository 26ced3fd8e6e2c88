"""Every reply is stored as it arrives, under its document, so that none is paid for twice and all can be forgotten."""

import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import orjson
from pydantic import ValidationError

from techpulse_curation.engine.lookup import find_rows
from techpulse_curation.store import Frozen, Storage, fingerprint
from techpulse_curation.store.keys import validate_key

if TYPE_CHECKING:
    from techpulse_curation.models.endpoint import Endpoint

FOR_SAMPLES, FOR_LABELS = "replies", "label-replies"

_CHARACTERS_PER_TOKEN = 4


class Reply(Frozen):
    content: str
    finish_reason: str | None
    tokens: int
    """Of the prompt and the reply together: the server's count, or else an estimate."""

    @classmethod
    def of(cls, body: dict[str, Any], response: bytes) -> Self:
        """Raises ValueError if the response is no chat completion."""
        try:
            completion = orjson.loads(response)
            choice = completion["choices"][0]
            message = choice["message"]
            if completion.get("error") or choice.get("error") or choice.get("finish_reason") == "error":
                raise ValueError("the server broke off")
            content = message["content"] if isinstance(message.get("content"), str) else ""
            return cls(
                content=content,
                finish_reason="content_filter" if message.get("refusal") else choice.get("finish_reason"),
                tokens=tokens_spent(body, response, content),
            )
        except (LookupError, TypeError, AttributeError) as error:
            raise ValueError("not a chat completion") from error


def tokens_spent(body: dict[str, Any], response: bytes, content: str = "") -> int:
    """The server's count, wherever a response has one, or else an estimate."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        usage = orjson.loads(response)["usage"]
        counted = int(usage.get("total_tokens") or usage.get("prompt_tokens", 0) + usage.get("completion_tokens", 0))
        if 0 < counted < 2**31:
            return counted
    return len(json.dumps(body["messages"]) + content) // _CHARACTERS_PER_TOKEN


@dataclass(frozen=True)
class ReplyFolder:
    store: Storage
    purpose: str
    crawl: str

    @property
    def path(self) -> str:
        return f"{self.purpose}/{validate_key(self.crawl)}"

    def get(self, document_id: str, question: Any) -> Reply | None:
        with suppress(FileNotFoundError, ValidationError):  # A power cut can leave a file empty.
            return Reply.model_validate_json(self.store.files.read(self._file(document_id, question)))
        return None

    def put(self, document_id: str, question: Any, reply: Reply) -> None:
        self.store.files.write(self._file(document_id, question), reply.model_dump_json().encode())

    def clear(self, ids: Collection[str] | None, about: str) -> None:
        """Deletes every reply about these documents, or with None, about any. They were documents of `about`."""
        if ids is None:
            self.store.files.remove(self.path)
        elif replied := set(self.store.files.names(self.path)):
            # Nothing tells any more what a reply was about once its document has left that asset.
            current = self.store.current(about, self.crawl)
            rows = find_rows(self.store, current, "id", replied) if current else ()
            for document_id in (replied - {row["id"] for row in rows}) | replied.intersection(ids):
                self.store.files.remove(f"{self.path}/{document_id}")

    def _file(self, document_id: str, question: Any) -> str:
        return f"{self.path}/{document_id}/{fingerprint(question)}.json"


@dataclass(frozen=True)
class Replies:
    folder: ReplyFolder
    endpoint: "Endpoint"

    def to(self, document_id: str, body: dict[str, Any]) -> Reply:
        """The key is the body alone, so neither the API key nor a new address of the server changes it."""
        return self.folder.get(document_id, body) or self.ask(document_id, body, question=body)

    def ask(self, document_id: str, body: dict[str, Any], question: Any) -> Reply:
        """The reply is stored under `question`, which stands for all that decides it."""
        response = self.endpoint.complete(body)
        try:
            reply = Reply.of(body, response)
        except ValueError:  # Such as a login page. It is not stored, and may have been paid for all the same.
            raise self.endpoint.no_completion(response, tokens_spent(body, response)) from None
        self.folder.put(document_id, question, reply)
        return reply
