"""The public data sets that benchmarks take as `--data`."""

import argparse
import json
from pathlib import Path
from typing import Any

import pyarrow as pa


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    return parser


def read_rows(data: Path, name: str) -> list[dict[str, Any]]:
    """The rows of a compressed JSON Lines set, such as `text/technews`."""
    (path,) = data.glob(f"{name}.jsonl.*")
    with pa.input_stream(path) as stream:
        return [json.loads(line.decode(errors="replace")) for line in stream.read().splitlines() if line.strip()]


def read_texts(data: Path, name: str) -> list[str]:
    return [row["text"] for row in read_rows(data, name)]
