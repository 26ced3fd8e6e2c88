"""A worker's side of the runner: applies the rules to a task's verdicts, and stores them as shards."""

from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import TypeAdapter, ValidationError

from techpulse_curation.engine.revision import FORGOTTEN
from techpulse_curation.engine.stage import Stage, Task
from techpulse_curation.store.ledger import KEPT, Batch, build_ledger
from techpulse_curation.store.manifest import Shard, Tally
from techpulse_curation.store.schema import conform, payload_bytes
from techpulse_curation.store.screen import TakedownScreen

_RECEIPT = TypeAdapter(list[Shard])


@dataclass(frozen=True)
class ShardWriter:
    """Writes a receipt after a task's last shard. A later run trusts the receipt, and skips the task."""

    stage: Stage[Any]
    folder: str

    def run(self, numbered_task: tuple[int, Task]) -> list[Shard]:
        number, task = numbered_task
        writes: list[Future[Shard]] = []
        # One compressed stream is one task, so an idle core stores each of its shards while the next is read.
        with ThreadPoolExecutor(1) as background:
            for part, verdicts in enumerate(task()):
                if writes:
                    writes[-1].result()
                if verdicts.documents.num_rows:
                    writes.append(background.submit(self._write, f"{number:05}-{part:05}", verdicts))
        shards = [write.result() for write in writes]
        self.stage.store.files.write(self._receipt(number), _RECEIPT.dump_json(shards))
        return shards

    def finished(self, task_count: int) -> dict[int, list[Shard]]:
        """The shards of each task that an earlier run finished, where they are still whole."""
        files = self.stage.store.files
        sizes = files.sizes(self.folder)
        finished = {}
        for number in range(task_count):
            if self._receipt(number) not in sizes:
                continue
            try:
                shards = _RECEIPT.validate_json(files.read(self._receipt(number)))
            except ValidationError:  # A power cut can leave a renamed file empty.
                continue
            if all(sizes.get(file.path) == file.size for shard in shards for file in shard.files):
                finished[number] = shards
        return finished

    def _receipt(self, number: int) -> str:
        return f"{self.folder}/receipts/{number:05}"

    def _write(self, name: str, verdicts: Batch) -> Shard:
        stage = self.stage
        if stage.screens_takedowns and (screen := TakedownScreen.of(stage.store)).tombstones:
            verdicts = _screened(verdicts, screen)
        ledger = build_ledger(stage.name, verdicts, stage.recipe.rules(), with_canonical=stage.screens_takedowns)
        stays = pc.equal(ledger["outcome"], KEPT)
        # Filtering copies every text, even if all of them stay.
        kept = conform(verdicts.documents if pc.all(stays).as_py() else verdicts.documents.filter(stays), stage.schema)
        return Shard(
            documents=stage.store.put_table(f"{self.folder}/documents/{name}", kept),
            ledger=stage.store.put_table(f"{self.folder}/ledger/{name}", ledger),
            attachments=verdicts.attachments,
            ids_in=_id_sum(ledger),
            ids_out=_id_sum(kept),
            tally=Tally(
                documents_in=ledger.num_rows,
                documents_out=kept.num_rows,
                dropped=pc.sum(pc.not_equal(ledger["outcome"], KEPT)).as_py(),
                bytes_out=payload_bytes(kept),
                reasons=Counter(pc.list_flatten(ledger["reasons"]).to_pylist()),
            ),
        )


def _screened(verdicts: Batch, screen: TakedownScreen) -> Batch:
    """`detail` names the tombstones, which is how each finds its pages again."""
    caught = screen.catches(verdicts.documents)
    names = (", ".join(screen.tombstones[number].name for number in sorted(numbers)) for numbers in caught)
    details = pa.array([f"kept out by the takedown {each}" if each else None for each in names], pa.string())
    if "detail" in verdicts.evidence:
        details = pc.coalesce(details, verdicts.evidence["detail"])
    forgotten = np.array([bool(numbers) for numbers in caught]) | verdicts.reasons.get(FORGOTTEN, False)
    return replace(
        verdicts, reasons={**verdicts.reasons, FORGOTTEN: forgotten}, evidence={**verdicts.evidence, "detail": details}
    )


def _id_sum(table: pa.Table) -> int:
    return sum(crc32(each.encode()) for each in table["id"].to_pylist())
