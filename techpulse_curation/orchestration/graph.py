"""The definitions that the UI and the command line share."""

from typing import Any

import dagster as dg

from techpulse_curation.orchestration import resources
from techpulse_curation.orchestration.assets import crawl_assets
from techpulse_curation.orchestration.kubernetes.pod_sensor import pod_sensor
from techpulse_curation.orchestration.kubernetes.pods import executor, runs_in_pods
from techpulse_curation.orchestration.releases import blended, release
from techpulse_curation.orchestration.sensors.catch_up import catch_up
from techpulse_curation.orchestration.sensors.drop_sensor import drop_sensor
from techpulse_curation.orchestration.sensors.runs import CURATE
from techpulse_curation.orchestration.synthetic import synthetic

BLEND = "blend"
SYNTHESIZE = "synthesize"


def build_definitions(**lent: Any) -> dg.Definitions:
    """`lent` objects take the place of the resources of the same name."""
    return dg.Definitions(
        assets=[*crawl_assets, synthetic, blended],
        jobs=[
            dg.define_asset_job(CURATE, crawl_assets, description="Takes one crawl from its files to its export."),
            dg.define_asset_job(SYNTHESIZE, [*crawl_assets, synthetic], description="The same, and then its samples."),
            dg.define_asset_job(BLEND, [blended], description="Mixes exported crawls into one release."),
        ],
        resources={"store": resources.store, "crawl": resources.crawl, "runner": resources.runner, "release": release}
        | lent,
        sensors=[drop_sensor, catch_up, *([pod_sensor] if runs_in_pods() else [])],
        executor=executor(),
    )
