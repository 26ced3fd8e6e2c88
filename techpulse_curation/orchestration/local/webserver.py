"""Serves Dagster's UI, with its daemon, for a store."""

import os
import signal
import subprocess
import sys

from techpulse_curation.orchestration.local.instance import dagster_home, open_instance
from techpulse_curation.orchestration.local.sqlite import disk_faults_explained
from techpulse_curation.pipelines import crawl_keys, release_names
from techpulse_curation.places import STORE_VARIABLE
from techpulse_curation.store import Storage


def serve(store: Storage, host: str, port: int) -> int:
    """Blocks until the server ends, and returns its exit status."""
    with disk_faults_explained(), open_instance(store) as instance:
        instance.add_dynamic_partitions("crawls", crawl_keys(store))
        instance.add_dynamic_partitions("releases", release_names(store))
    environment = os.environ | {
        STORE_VARIABLE: store.files.location(),
        "DAGSTER_HOME": str(dagster_home(store)),
        "DAGSTER_DISABLE_TELEMETRY": "1",
    }
    # Its warnings here are advice on how to start it, which is not in the user's hands.
    command = [sys.executable, "-W", "ignore", "-m", "dagster", "dev", "--log-level", "error"]
    options = ["--module-name", "techpulse_curation.definitions", "--host", host, "--port", str(port)]
    # `dagster dev` stops its own children only on SIGINT, which it ignores if it inherits that from a background shell.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with subprocess.Popen([*command, *options], env=environment, stdout=sys.stderr) as server:
        try:
            return server.wait()
        except KeyboardInterrupt:
            server.send_signal(signal.SIGINT)
            server.wait()
            return 0
