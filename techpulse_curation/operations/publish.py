"""Validates a dataset, and copies it out of the store."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from techpulse_curation.errors import UserError
from techpulse_curation.lineage.partitions import stored_manifests
from techpulse_curation.lineage.results import Result
from techpulse_curation.lineage.status import Statuses
from techpulse_curation.operations.session import Session
from techpulse_curation.pipelines import stages
from techpulse_curation.publish.copies import noted
from techpulse_curation.publish.destination import Destination, Folder
from techpulse_curation.publish.formats import dataset_folder
from techpulse_curation.publish.validation import export_faults
from techpulse_curation.store import Manifest, Storage
from techpulse_curation.store.tombstones import require_finished_takedowns


@dataclass(frozen=True)
class Dataset(Result):
    title: str
    location: str
    """In the store."""
    copy: str | None = None

    def lines(self) -> Iterator[str]:
        yield from (f"{self.title}: {self.location}", *[f"Copied to: {self.copy}"] * bool(self.copy))


def publish(session: Session, asset: str, key: str, out: str, public: bool) -> Dataset:
    store = session.store
    (manifest,) = stored_manifests(store, [asset], key)
    destination, warnings = destination_at(store, out, public), stale_warnings(store, [manifest])
    with session.runner() as runner:
        if faults := export_faults(store, manifest, runner.mapper("validating", manifest.tally.bytes_out)):
            raise UserError(f"nothing was published, because {asset} {key} is not valid: {faults[0]}")
    dataset = deliver(store, "Validated", manifest, destination)
    return replace(dataset, warnings=warnings + dataset.warnings)


def destination_at(store: Storage, location: str, public: bool = False) -> Destination:
    require_finished_takedowns(store)
    if location.lower().startswith(("hf:", "https://huggingface.co")):
        from techpulse_curation.publish.hub import HubRepository

        return HubRepository(location, public)
    if public:
        raise UserError("--public is for a repository on the Hub, as in hf://datasets/OWNER/NAME")
    return Folder(location, stages())


def deliver(store: Storage, title: str, manifest: Manifest, destination: Destination | None) -> Dataset:
    dataset = Dataset(
        title, store.files.location(dataset_folder(manifest.folder)), str(destination) if destination else None
    )
    if destination:
        destination.check(store, manifest)
        with noted(store, str(destination), manifest, dataset.warnings.append, keeps_history=destination.keeps_history):
            # After the note, so that a takedown which begins now either stops this copy or names it.
            require_finished_takedowns(store)
            destination.receive(store, manifest)
    return dataset


def stale_warnings(store: Storage, manifests: Sequence[Manifest]) -> list[str]:
    causes = zip(manifests, map(Statuses(store).cause, manifests), strict=True)
    return [
        f"{each.origin.asset} {each.origin.crawl} is stale ({cause}), and is used as it is"
        for each, cause in causes
        if cause
    ]
