"""Does for a sensor what Dagster's daemon does, but leaves it to the test when each run is carried out."""

import uuid

import dagster as dg

from techpulse_curation.definitions import defs
from techpulse_curation.engine.runner import Runner
from techpulse_curation.errors import UserError
from techpulse_curation.operations.materialize import materialize
from techpulse_curation.orchestration.launchpad import request_from
from techpulse_curation.orchestration.names import STORE, AssetKeys
from techpulse_curation.text.pipeline import TEXT
from techpulse_curation_tests.support import ASSETS


class Daemon:
    def __init__(self, instance, store):
        self.instance, self.store = instance, store
        self.cursors = {}
        self.said = None

    def evaluate(self, sensor):
        """A tick whose requests are lost, as when the daemon dies."""
        with dg.build_sensor_context(
            self.instance,
            self.cursors.get(sensor),
            definitions=defs,
            resources={STORE: self.store},
            instance_ref=self.instance.get_ref(),
        ) as context:
            result = defs.resolve_sensor_def(sensor).evaluate_tick(context)
        self.cursors[sensor], self.said = result.cursor, result.skip_message
        return result

    def tick(self, sensor):
        """The runs that one tick starts."""
        result = self.evaluate(sensor)
        for addition in result.dynamic_partitions_requests:
            self.instance.add_dynamic_partitions(addition.partitions_def_name, addition.partition_keys)
        runs = []
        for request in result.run_requests:
            dg.validate_run_config(defs.resolve_job_def("curate"), request.run_config)
            run_key = {"dagster/run_key": f"{sensor}: {request.run_key}"}
            if not self.instance.get_runs(dg.RunsFilter(tags=run_key)):
                assets = [key.to_user_string() for key in request.asset_selection or ()]
                runs.append(self.start(request.partition_key, assets, request.run_config, request.tags | run_key))
        return runs

    def start(self, key, assets=ASSETS, config=None, tags=None):
        run = dg.DagsterRun(
            "curate",
            str(uuid.uuid4()),
            run_config=config,
            asset_selection={dg.AssetKey(asset) for asset in assets} or None,
            tags={"dagster/partition": key} | (tags or {}),
            status=dg.DagsterRunStatus.STARTED,
        )
        return self.instance.add_run(run)

    def plan(self, key, tags):
        """A run with the events that announce its assets and checks."""
        job = defs.resolve_job_def("curate")
        return self.instance.create_run_for_job(job, tags=tags | {"dagster/partition": key})

    def carry_out(self, run):
        request = request_from(run.run_config.get("resources", {}).get("crawl", {}).get("config", {}))
        try:
            for asset in assets_of(run):
                materialize(asset, key_of(run), request, self.store, Runner(device="cpu"))
        except UserError:
            self.end(run, "PIPELINE_FAILURE")
        else:
            self.end(run)

    def end(self, run, event="PIPELINE_SUCCESS"):
        self.instance.report_dagster_event(dg.DagsterEvent(event, run.job_name), run.run_id)


def assets_of(run):
    return AssetKeys().selected(TEXT, run)


def key_of(run):
    return run.tags["dagster/partition"]
