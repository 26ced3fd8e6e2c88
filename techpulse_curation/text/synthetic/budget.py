"""Writes drafts side by side, and stops where one thread working in order would have stopped."""

import math
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from techpulse_curation.errors import UserError
from techpulse_curation.models.endpoint import REJECTIONS_IN_A_ROW
from techpulse_curation.text.synthetic.drafts import SampleDraft, SampleWriter

# Drafts are handed on in order, so one slow reply must not leave the other threads idle.
_QUEUED_PER_THREAD = 16


def written_within_budget(drafts: Iterable[SampleDraft], writer: SampleWriter) -> Generator[SampleDraft, None, None]:
    """Every draft, in order. Those that the budget does not reach have the fault `over_budget`."""
    pool = ThreadPoolExecutor(writer.recipe.concurrency)
    try:
        yield from _Account(writer, pool).write_all(drafts)
    finally:
        writer.replies.endpoint.close()
        pool.shutdown(cancel_futures=True)


class _Account:
    def __init__(self, writer: SampleWriter, pool: ThreadPoolExecutor) -> None:
        self._writer, self._pool = writer, pool
        self._under_way: deque[tuple[Future[SampleDraft], int]] = deque()
        self._requests = self._tokens = 0
        """Spent, plus the most that the drafts under way may yet cost."""
        self._settled = 0
        self._rejected: list[SampleDraft] = []

    def write_all(self, drafts: Iterable[SampleDraft]) -> Iterator[SampleDraft]:
        most_under_way = self._writer.recipe.concurrency * _QUEUED_PER_THREAD
        for draft in drafts:
            while self._under_way and (len(self._under_way) >= most_under_way or not self._has_room()):
                yield self._settle()
            if self._has_room():
                self._begin(draft)
            else:
                yield SampleDraft(draft.document, draft.kind, fault="over_budget")
        while self._under_way:
            yield self._settle()
        if self._settled:
            self._give_up_after(self._settled)

    def _has_room(self) -> bool:
        recipe, requests = self._writer.recipe, self._requests + self._writer.requests_per_draft
        return requests <= (recipe.max_requests or math.inf) and self._tokens < (recipe.max_tokens or math.inf)

    def _begin(self, draft: SampleDraft) -> None:
        reserved = self._writer.most_tokens(draft)
        self._requests += self._writer.requests_per_draft
        self._tokens += reserved
        self._under_way.append((self._pool.submit(self._writer.write, draft), reserved))

    def _settle(self) -> SampleDraft:
        future, reserved = self._under_way.popleft()
        draft = future.result()
        self._requests += draft.requests - self._writer.requests_per_draft
        self._tokens += draft.tokens - reserved
        self._settled += 1
        self._rejected = [*self._rejected, draft] if draft.rejection else []
        self._give_up_after(REJECTIONS_IN_A_ROW)
        return draft

    def _give_up_after(self, count: int) -> None:
        if len(self._rejected) >= count:
            raise UserError(f"{count} requests in a row failed: {self._rejected[-1].rejection}")
