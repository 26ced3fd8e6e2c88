"""On an NVIDIA card: the signature kernel against all CPU cores of the same host, and the classifiers' throughput."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pyarrow as pa
from dask.system import CPU_COUNT

from benchmarks.commands import print_row, print_table
from benchmarks.data import arguments, read_texts
from benchmarks.dedup_gpu import timed
from techpulse_curation.dedup.minhash import cpu
from techpulse_curation.errors import UserError
from techpulse_curation.models.pytorch import gpu_obstacle
from techpulse_curation.store.buffers import utf8_buffers
from techpulse_curation.text.classified import nemo
from techpulse_curation.text.classified.builtin import BuiltinClassifier
from techpulse_curation.text.classified.heads import load_heads
from techpulse_curation.text.classified.predictions import Classifier
from techpulse_curation.text.classified.settings import ClassifiedSettings

_SHARD_DOCUMENTS = 1500
_TURNS = 5


def best_seconds(job: Callable[[], object]) -> float:
    return min(timed(job)[1] for _ in range(_TURNS))


def print_signatures(texts: list[str]) -> None:
    from techpulse_curation.dedup.minhash import cuda

    def batches(size: int) -> list[tuple[np.ndarray, np.ndarray]]:
        return [utf8_buffers(pa.array(texts[start : start + size])) for start in range(0, len(texts), size)]

    shards, small_batches = batches(_SHARD_DOCUMENTS), batches(len(texts) // (8 * CPU_COUNT) + 1)
    if not all(map(np.array_equal, cpu.sketch(*shards[0]), cuda.sketch(*shards[0]))):
        sys.exit("the sketches differ between the devices")
    with ThreadPoolExecutor(CPU_COUNT) as threads:  # The kernels release the interpreter.
        on_cores = best_seconds(lambda: list(threads.map(lambda batch: cpu.sketch(*batch), small_batches)))
    on_card = best_seconds(lambda: [cuda.sketch(*shard) for shard in shards])
    megabytes = sum(len(data) for data, _ in shards) / 1e6
    columns = (f"{CPU_COUNT} cores, MB/s", "The card with its copies, MB/s", "Ratio", "Target")
    print_table("Signatures of text/technews", columns)
    print_row(f"{megabytes / on_cores:,.0f}", f"{megabytes / on_card:,.0f}", f"{on_cores / on_card:.1f}x", "20x")


def throughput(classifier: Classifier, texts: list[str]) -> str:
    documents = pa.table({"text": texts, "language": pa.repeat("en", len(texts))})
    classifier.predict(documents.slice(0, 64))
    return f"{len(texts) / timed(lambda: classifier.predict(documents))[1]:,.0f}"


def print_classifiers(texts: list[str]) -> None:
    print_table("Classifiers", ("Model", "Documents a second"))
    print_row("`builtin`, on the CPU", throughput(BuiltinClassifier(load_heads()), texts))
    try:
        nemo.require_curator()
        if obstacle := gpu_obstacle():
            raise UserError(obstacle)
        print_row("`nemo`, on the card", throughput(nemo.NemoClassifier.named_in(ClassifiedSettings(), "cuda"), texts))
    except UserError as error:
        print_row("`nemo`, on the card", f"not measured: {error}")


def main() -> None:
    data = arguments(__doc__).parse_args().data
    has_cupy = bool(find_spec("cupy")) and import_module("cupy").is_available()
    # RAPIDS and Curator cannot share an environment, so either is enough for its own half.
    if not has_cupy and gpu_obstacle():
        sys.exit("No NVIDIA card can be used here, so nothing was measured. This needs one, and CuPy or PyTorch.")
    texts = read_texts(data, "text/technews")
    if has_cupy:
        print_signatures(texts)
    else:
        print("The signatures were not measured: they need CuPy.")
    print_classifiers(texts[::8])


if __name__ == "__main__":
    main()
