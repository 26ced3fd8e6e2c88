"""Uses the `techpulse` command as a person would, on one store."""

import io
import json
import random
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

import yaml

from techpulse_curation.cli.main import main
from techpulse_curation.store import Storage


@dataclass
class Output:
    status: int
    out: str
    err: str


class Shell:
    def __init__(self, location):
        self.location = str(location)
        self.store = Storage.at(location)

    def attempt(self, *arguments):
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
        with redirect_stdout(out), redirect_stderr(err):
            status = main([*map(str, arguments), "--store", self.location])
        return Output(status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())

    def __call__(self, *arguments):
        output = self.attempt(*arguments)
        assert output.status == 0, output.err
        return output

    def refusal(self, *arguments):
        """The one line with which the command fails."""
        output = self.attempt(*arguments)
        assert output.status != 0
        (line,) = (line for line in output.err.splitlines() if not line.endswith("tasks done"))
        return line

    def rows(self, *arguments):
        return [json.loads(line) for line in self(*arguments).out.splitlines()]

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").out)

    def stale(self):
        """Whatever is not up to date, as `asset/crawl`."""
        crawls = self.json("status").items()
        return [f"{asset}/{key}" for key, assets in crawls for asset in assets if assets[asset]["state"] != "fresh"]

    def command(self, *arguments):
        """The same command, for a process of its own."""
        return [sys.executable, "-m", "techpulse_curation.cli", *map(str, arguments), "--store", self.location]


@cache
def _sentences():
    pages = yaml.safe_load(files("techpulse_curation.cli").joinpath("demo_pages.yaml").read_bytes())[:6]
    prose = " ".join(line for page in pages for line in page["body"].splitlines() if line.endswith("."))
    return prose.removesuffix(".").split(". ")


def article(seed):
    """A technology text made of the demo's sentences. Two seeds give two documents that are not duplicates."""
    return ". ".join(random.Random(seed).sample(_sentences(), 8)) + "."


def write_crawl(path, texts):
    """A JSON Lines file of these texts. An integer stands for that `article`."""
    rows = (
        {"id": f"{Path(path).stem}-{n}", "text": article(t) if isinstance(t, int) else t} for n, t in enumerate(texts)
    )
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path
