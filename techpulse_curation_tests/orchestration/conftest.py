from contextlib import nullcontext

import dagster as dg
import pytest

from techpulse_curation.definitions import defs
from techpulse_curation_tests.orchestration.daemon import Daemon
from techpulse_curation_tests.support import ASSETS


@pytest.fixture(scope="session")
def _instance(tmp_path_factory):
    """Sensors need one on disk. A single file of events saves making a database for every run."""
    home = str(tmp_path_factory.mktemp("dagster"))
    events = {
        "module": "dagster._core.storage.event_log",
        "class": "ConsolidatedSqliteEventLogStorage",
        "config": {"base_dir": home},
    }
    with dg.DagsterInstance.local_temp(
        home, {"event_log_storage": events, "telemetry": {"enabled": False}}
    ) as instance:
        yield instance


@pytest.fixture
def daemon(_instance, store):
    yield Daemon(_instance, store)
    _instance.wipe()


@pytest.fixture
def from_launchpad(monkeypatch):
    def launch(shell, key, config, assets=ASSETS, instance=None, **resources):
        monkeypatch.setenv("TECHPULSE_STORE", shell.location)
        with nullcontext(instance) if instance else dg.DagsterInstance.ephemeral() as used:
            used.add_dynamic_partitions("crawls", [key])
            return defs.resolve_job_def("curate").execute_in_process(
                {"resources": {name: {"config": each} for name, each in {"crawl": config, **resources}.items()}},
                used,
                partition_key=key,
                asset_selection=[dg.AssetKey(asset) for asset in assets],
                raise_on_error=False,
            )

    return launch
