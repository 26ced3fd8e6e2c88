"""What an operation is lent by whoever calls it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from techpulse_curation.engine.progress import Progress
from techpulse_curation.engine.runner import Runner
from techpulse_curation.engine.workers import Workers
from techpulse_curation.lineage.results import Result
from techpulse_curation.operations.materialize import Materialization
from techpulse_curation.pipelines.request import Request
from techpulse_curation.store import DeviceRequest, Storage


@dataclass(frozen=True)
class Session:
    store: Storage
    workers: Workers
    device: DeviceRequest
    launcher: Callable[[Storage, Runner, str, Sequence[str], Request], list[Materialization]]
    """Calls `materialize` for each of a partition's assets, as one run that Dagster's UI shows. It raises a failure."""
    progress: Callable[[], AbstractContextManager[Progress]]
    tell: Callable[[Result], None]
    """Hears of the parts of a long operation as they are finished."""

    @contextmanager
    def runner(self) -> Iterator[Runner]:
        with self.progress() as progress:
            yield Runner(self.workers, self.device, progress)

    def launch(self, key: str, assets: Sequence[str], request: Request) -> list[Materialization]:
        with self.runner() as runner:
            return self.launcher(self.store, runner, key, assets, request)
