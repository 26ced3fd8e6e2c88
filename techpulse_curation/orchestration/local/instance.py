"""The Dagster instance that holds a store's runs: DAGSTER_HOME, or else a folder in the store."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

import dagster as dg
import yaml

from techpulse_curation.orchestration.processes import fail_killed_runs
from techpulse_curation.places import expanded
from techpulse_curation.store import Storage

_SETTINGS = {
    "telemetry": {"enabled": False},
    "nux": {"enabled": False},
    # Each run already uses every core.
    "concurrency": {"runs": {"max_concurrent_runs": 2}},
}
# Dagster would otherwise redirect the terminal into files, and garble the progress bar.
_FOR_A_TERMINAL = {
    "compute_logs": {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"},
    "telemetry": {"enabled": False},
}


def dagster_home(store: Storage) -> Path:
    if chosen := os.environ.get("DAGSTER_HOME"):
        home = expanded(chosen).resolve()
        home.mkdir(parents=True, exist_ok=True)
        return home
    home = store.files.local_folder / "dagster"
    if not home.exists():
        _create(home)
    return home


def has_instance(store: Storage) -> bool:
    return bool(os.environ.get("DAGSTER_HOME")) or (store.files.local_folder / "dagster").exists()


def open_instance(store: Storage) -> dg.DagsterInstance:
    instance = dg.DagsterInstance.local_temp(str(dagster_home(store)), overrides=_FOR_A_TERMINAL)
    fail_killed_runs(instance)
    return instance


def _create(home: Path) -> None:
    """Sets up the databases aside, so that neither a kill nor a second command can meet them half made."""
    home.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".dagster-", dir=home.parent) as aside:
        draft = Path(aside, "home")
        draft.mkdir()
        (draft / "dagster.yaml").write_text(yaml.safe_dump(_SETTINGS))
        with dg.DagsterInstance.from_config(str(draft)) as instance:
            instance.get_runs(limit=1)
        with suppress(OSError):  # Another command was quicker.
            draft.rename(home)
