"""The command that applies what a page has tried."""

import json
import shlex
from dataclasses import dataclass
from typing import Any, Self

from techpulse_curation.core import Pipeline
from techpulse_curation.core.crawl import Crawl, keys_of
from techpulse_curation.store import Row, Storage


@dataclass(frozen=True)
class Rollout:
    line: str
    overruled: list[str]
    """`refresh` sets a key in every crawl. These have another value for one than the crawl that was looked at."""

    @classmethod
    def of(cls, store: Storage, pipeline: Pipeline, key: str, changes: Row) -> Self:
        options = [part for name, value in changes.items() for part in ("--set", f"{name}={_as_yaml(value)}")]
        settings = {each: Crawl.load(store, pipeline, each).settings for each in keys_of(store, pipeline)}
        overruled = [
            other
            for other, stated in settings.items()
            if any(stated.get(name) not in (settings[key].get(name), changes[name]) for name in changes)
        ]
        return cls(shlex.join(["techpulse", "refresh", *options, "--store", store.files.location()]), overruled)


def _as_yaml(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
