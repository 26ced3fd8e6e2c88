"""Exports to blend, a small tokenizer, and a view of the result."""

import json
import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from techpulse_curation.engine.runner import Runner
from techpulse_curation.engine.workers import Workers
from techpulse_curation.operations.removal.forget import revise
from techpulse_curation.pipelines import RELEASES
from techpulse_curation.pipelines.request import Request
from techpulse_curation.publish.formats import dataset_folder
from techpulse_curation.publish.megatron import MegatronIndex
from techpulse_curation.publish.validation import export_faults
from techpulse_curation.releases.report import ReleaseReport
from techpulse_curation.releases.settings import BlendedSettings
from techpulse_curation_tests.support import Result, job, run_stage, seed

COMPUTERS, INTERNET = "Computers_and_Electronics", "Internet_and_Telecom"
END = "<|endoftext|>"
# GPT-2's stand-ins for the 256 bytes.
_BYTES = [chr(point) for point in (*range(33, 127), *range(161, 173), *range(174, 324))]
_LABELS = {"domain": COMPUTERS, "domain_score": 0.9, "quality": "High", "quality_score": 0.9}


def export(store, rows, crawl="2026-01", shard_rows=100):
    rows = [_LABELS | ({"text": row} if isinstance(row, str) else row) for row in rows]
    seed(store, "classified", rows, crawl, shard_rows)
    return run_stage(job("exported", store, crawl, shard_bytes=1))


def pages(count, name="a"):
    """Three in four are about computers, one in three is High, and half are from one host."""
    chance = random.Random(name)
    return [
        {
            "text": f"Page {name}{number} " + "word " * chance.randrange(5, 60),
            "url": f"https://{'www.big' if number % 2 else f'site{number % 20}'}.example/{name}{number}",
            "domain": COMPUTERS if chance.random() < 3 / 4 else INTERNET,
            "quality": "High" if chance.random() < 1 / 3 else "Medium",
        }
        for number in range(count)
    ]


@dataclass(frozen=True)
class Dataset(Result):
    @property
    def folder(self):
        return Path(self.store.files.location(dataset_folder(self.manifest.folder)))

    @property
    def faults(self):
        return export_faults(self.store, self.manifest, Runner().mapper("", 0))

    @property
    def report(self):
        return ReleaseReport.of(self.store, self.manifest)

    @property
    def warnings(self):
        return list(self.report.warnings(BlendedSettings.model_validate(self.manifest.origin.recipe)))

    def rows(self, split="*"):
        files = sorted(self.folder.glob(f"{split}-*.jsonl"))
        return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]

    def tokens(self, split="*"):
        """Each document's ids, in the order of `rows`."""
        documents = []
        for file in sorted(self.folder.glob(f"{split}-*.bin")):
            index = MegatronIndex.parse(file.with_suffix(".idx").read_bytes())
            documents += np.split(np.fromfile(file, index.dtype), index.lengths.cumsum()[:-1])
        return documents


def blend(store, name="r1", workers=1, **settings):
    request = Request(recipe={f"blended.{key}": value for key, value in settings.items()})
    with Workers(workers) as pool:
        return Dataset(
            store, Runner(pool).run(request.applied_to(store, RELEASES, name).job("blended", store)).manifest
        )


def without_documents(store, asset, key, ids):
    """The revised version, or None if there was nothing to take out."""
    before = store.current(asset, key)
    revise(store, Runner(), asset, key, ids)
    return None if store.current(asset, key) == before else store.current(asset, key)


def write_tokenizer(path, end_token=END, filler=0, **parts):
    """A byte-level BPE with one merge. `filler` unused words push the end token's id up."""
    words = [*_BYTES, "wo", *(f"unused{number}" for number in range(filler))]
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": True}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False) | {"special": True}
    spec = {
        "version": "1.0",
        "added_tokens": [{"id": len(words), "content": end_token, **flags}],
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": {word: id_ for id_, word in enumerate(words)}, "merges": ["w o"]},
    }
    path.write_text(json.dumps(spec | parts))
    return str(path)
