"""Takes a removed crawl out of Dagster's list of partitions. Its past runs stay in the event log."""

from techpulse_curation.orchestration.local.instance import open_instance
from techpulse_curation.orchestration.local.sqlite import disk_faults_explained
from techpulse_curation.orchestration.partitions import CRAWLS_NAME
from techpulse_curation.store.storage import Storage


@disk_faults_explained()
def delete_crawl_partition(store: Storage, key: str) -> None:
    with open_instance(store) as instance:
        instance.delete_dynamic_partition(CRAWLS_NAME, key)
