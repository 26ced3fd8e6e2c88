import random
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from techpulse_curation.dedup import gpu
from techpulse_curation.dedup.minhash import cpu
from techpulse_curation.dedup.tables import components
from techpulse_curation.engine.runner import Runner
from techpulse_curation.engine.workers import Workers
from techpulse_curation.errors import UserError
from techpulse_curation.store import Storage
from techpulse_curation.text.deduped import ExactCopies
from techpulse_curation_tests.support import Result, seed
from techpulse_curation_tests.text.deduped.reference import passage, prose, shuffled, topic
from techpulse_curation_tests.text.deduped.runs import stage


@pytest.fixture
def rapids():
    if obstacle := gpu.gpu_obstacle(semantic=True):
        pytest.skip(obstacle)


class StandInGraph:
    def from_cudf_edgelist(self, input_df, source, destination):
        self.edges = input_df[[source, destination]].to_numpy().T

    def connected_components(self):
        """Like cuGraph's, in no order and with arbitrary labels."""
        vertices = np.random.default_rng(0).permutation(np.unique(self.edges))
        matrix = coo_array((np.ones(self.edges.shape[1]), self.edges), shape=(vertices.max() + 1,) * 2)
        return pd.DataFrame({"vertex": vertices, "labels": 7 * connected_components(matrix, False)[1][vertices]})


@pytest.fixture
def stand_ins(monkeypatch):
    """Lets the lines that call RAPIDS run on the CPU. It says nothing about RAPIDS itself."""
    monkeypatch.setattr(ExactCopies, "pick_device", lambda _, request: request)
    cugraph = SimpleNamespace(Graph=StandInGraph, connected_components=StandInGraph.connected_components)
    for name, module in {"cudf": pd, "cugraph": cugraph, "techpulse_curation.dedup.minhash.cuda": cpu}.items():
        monkeypatch.setitem(sys.modules, name, module)


def run_on(device, store, crawls, workers=1, **recipe):
    with Workers(workers) as pool:
        for crawl, texts in crawls.items():
            seed(store, "extracted", texts, crawl)
            manifest = Runner(pool, device).run(stage(store, crawl, **recipe)).manifest
    return Result(store, manifest)


def test_without_rapids_cuda_is_refused_and_auto_records_the_cpu(store, monkeypatch):
    monkeypatch.setattr(gpu, "find_spec", lambda name: None)
    with pytest.raises(UserError, match=r"cannot use the device cuda: deduped needs cupy, cudf.*`rapids` extra"):
        run_on("cuda", store, {"01": ["cat"]})
    assert run_on("auto", store, {"01": ["cat"]}).manifest.device == "cpu"


def test_without_a_driver_cuda_is_refused_in_one_line(store, monkeypatch):
    def count_devices():
        raise RuntimeError("cudaErrorInsufficientDriver:\nCUDA driver version is insufficient")

    cupy = SimpleNamespace(cuda=SimpleNamespace(runtime=SimpleNamespace(getDeviceCount=count_devices)))
    monkeypatch.setattr(gpu, "find_spec", lambda name: name)
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    with pytest.raises(UserError, match="cudaErrorInsufficientDriver: CUDA driver"):
        stage(store).pick_device("cuda")


@pytest.mark.parametrize(
    ("libraries", "workers"),
    [("stand_ins", 1), *(pytest.param("rapids", workers, marks=pytest.mark.gpu) for workers in (1, 2))],
)
@pytest.mark.slow
def test_both_devices_write_the_same_ledger_and_segment(request, tmp_path, libraries, workers):
    request.getfixturevalue(libraries)
    choose, template = random.Random(0), prose("template")
    crawls = {
        crawl: [passage(start, start + choose.randrange(80, 120)) for start in choose.choices(range(5000), k=1000)]
        + [f"{template} {prose(f'{crawl} {number}', choose.randrange(10, 90))}" for number in range(300)]
        for crawl in ("01", "02")
    }
    on_cpu, on_gpu = (run_on(device, Storage.at(tmp_path / device), crawls, workers) for device in ("cpu", "cuda"))
    assert on_gpu.manifest.device == "cuda"
    assert on_gpu.ledger == on_cpu.ledger
    assert on_gpu.manifest.files == on_cpu.manifest.files


@pytest.mark.gpu
@pytest.mark.usefixtures("rapids")
def test_cumls_clusters_find_the_pairs(store):
    topics = [topic(number) for number in range(12_000)]
    texts = [" ".join(words) for words in topics] + [shuffled(words[:-2]) for words in topics[:1000]]
    assert 975 <= run_on("cuda", store, {"01": texts}, semantic=True).manifest.tally.dropped <= 1000


@pytest.mark.parametrize("edges", range(10, 300, 15))
def test_components_are_those_that_scipy_finds(edges):
    ends = np.random.default_rng(edges).integers(200, size=(2, edges))
    nodes, labels = components(pd.DataFrame({"node": ends[0], "leader": ends[1]}), "cpu")
    expected = connected_components(coo_array((np.ones(ends.shape[1]), ends), shape=(200, 200)), directed=False)[1]
    assert nodes.tolist() == np.unique(ends).tolist()
    assert labels.tolist() == np.unique(expected[nodes], return_inverse=True)[1].tolist()
