"""One sample in the making: it is written, read and scored."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import ValidationError

from techpulse_curation.models.endpoint import REASONING_TOKENS, Rejected
from techpulse_curation.models.replies import Replies
from techpulse_curation.models.shapes import Shape
from techpulse_curation.text.synthetic.kinds import KINDS, Judgement, Message, transcript
from techpulse_curation.text.synthetic.settings import SyntheticSettings
from techpulse_curation.text.synthetic.templates import JUDGE, Template

ShapeT = TypeVar("ShapeT", bound=Shape)

_WRITING = {"temperature": 0.7, "max_tokens": 1024}
# Reward models answer like "reward:-19.8" or "helpfulness:3.2,correctness:3.5".
_REWARD = re.compile(r"\s*(?:\w+\s*:\s*)?(-?\d{1,9}(?:\.\d+)?(?:[eE]-\d+)?)(?!\w)")


@dataclass
class SampleDraft:
    document: Mapping[str, Any]
    kind: str
    messages: list[Message] = field(default_factory=list)
    score: float | None = None
    fault: str | None = None
    detail: str | None = None
    requests: int = 0
    tokens: int = 0
    rejection: Rejected | None = None


class _Fault(Exception):
    """A reason for the ledger, and a detail that quotes no text."""


@dataclass(frozen=True)
class SampleWriter:
    recipe: SyntheticSettings
    templates: Mapping[str, Template]
    replies: Replies

    @property
    def requests_per_draft(self) -> int:
        return 2 if self.recipe.scorer else 1

    def most_tokens(self, draft: SampleDraft) -> int:
        """A generous bound on what a draft can cost: no token is shorter than a byte."""
        options: dict[str, Any] = {"max_tokens": REASONING_TOKENS} | self.recipe.request_options
        reply = max(options.get(name) or 0 for name in ("max_tokens", "max_completion_tokens")) or 2**15
        longest = max(len(template.fill(self._fields(draft)).encode()) for template in self.templates.values())
        return int(longest + 2 * reply) * self.requests_per_draft

    def write(self, draft: SampleDraft) -> SampleDraft:
        try:
            self._fill_in(draft)
        except _Fault as fault:
            draft.fault, draft.detail = fault.args
            if draft.messages:
                draft.fault, draft.detail = "not_scored", f"{self.recipe.scorer}: {draft.detail}"
        return draft

    def _fill_in(self, draft: SampleDraft) -> None:
        fields = self._fields(draft)
        prompt = self.templates[draft.kind].fill(fields)
        sample = self._ask_for(KINDS[draft.kind], draft, self.recipe.model, prompt, self._options())
        draft.messages = sample.chat(fields["text"])
        if not draft.messages:
            raise _Fault("ungrounded", "the document has none of the entities")
        draft.score = self._score(draft, fields)

    def _options(self, **usual: float) -> dict[str, Any]:
        return _WRITING | usual | self.recipe.request_options

    def _fields(self, draft: SampleDraft) -> dict[str, str]:
        text, limit = draft.document["text"], self.recipe.max_document_characters
        if len(text) > limit:  # At the end of a paragraph or a word, if one is near.
            text = text[: next((at for gap in "\n " if (at := text.rfind(gap, limit * 3 // 4, limit)) > 0), limit)]
        return {"text": text, "title": draft.document["title"] or "", "date": draft.document["date"] or ""}

    def _score(self, draft: SampleDraft, fields: dict[str, str]) -> float | None:
        if model := self.recipe.judge_model:
            prompt = self.templates[JUDGE].fill(fields | {"sample": transcript(draft.messages)})
            return self._ask_for(Judgement, draft, model, prompt, self._options(temperature=0)).score
        if model := self.recipe.reward_model:
            if reward := _REWARD.match(self._ask(draft, {"model": model, "messages": draft.messages}, whole=False)):
                return float(reward[1])
            raise _Fault("malformed_reply", "the reply does not start with a number")
        return None

    def _ask_for(
        self, shape: type[ShapeT], draft: SampleDraft, model: str | None, prompt: str, options: dict[str, Any]
    ) -> ShapeT:
        messages = [Message(role="user", content=prompt)]
        body = {"model": model, "messages": messages, "response_format": shape.response_format()} | options
        try:
            return shape.parse(self._ask(draft, {name: value for name, value in body.items() if value is not None}))
        except ValidationError as invalid:
            error = invalid.errors()[0]
            raise _Fault("malformed_reply", f"{'.'.join(map(str, error['loc'])) or 'reply'}: {error['msg']}") from None

    def _ask(self, draft: SampleDraft, body: dict[str, Any], whole: bool = True) -> str:
        draft.requests += 1
        try:
            reply = self.replies.to(draft.document["id"], body)
        except Rejected as rejection:
            draft.rejection = rejection
            draft.tokens += rejection.tokens
            if rejection.status == 200:
                raise _Fault("malformed_reply", "the response is no chat completion") from None
            raise _Fault("request_failed", f"HTTP {rejection.status}") from None
        draft.tokens += reply.tokens
        if reply.finish_reason == "content_filter":
            raise _Fault("refused", "the model or its filter declined")
        if reply.finish_reason == "length" and whole:
            raise _Fault("cut_off", "the reply reached its limit of tokens")
        return reply.content
