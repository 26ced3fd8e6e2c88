"""Where tasks run: in this process for a small job, and otherwise on Dask."""

import pickle
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from techpulse_curation.core import Map
from techpulse_curation.core.work import Item, Value
from techpulse_curation.engine.local_cluster import local_cluster, start_fork_server
from techpulse_curation.errors import PassingFault, UserError
from techpulse_curation.store import Device, DeviceRequest

if TYPE_CHECKING:
    from distributed import Client, Future


# Below this, starting workers and loading their kernels takes longer than the job.
SMALL_JOB_BYTES = 16 * 2**20

GPU_RESOURCE = "GPU"
"""The Dask resource by which a cluster of both kinds of worker marks those with a GPU."""

SECONDS_FOR_A_FIRST_WORKER = 600

# Dask spends some milliseconds on each task.
_MOST_ITEMS_IN_A_TASK = 8
_TASKS_FOR_EACH_WORKER = 8


class Workers:
    """Starts a cluster when the first job needs one, and keeps it for the assets that follow."""

    def __init__(self, count: int | None = None, scheduler: str | None = None) -> None:
        self._count = count
        self._scheduler = scheduler
        self._clients: dict[Device, Client] = {}
        self._has_gpu_workers = self._has_fork_server = False
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._clients.clear()
        self._cleanup.close()

    def get_ready(self, size: int, preload: str) -> None:
        """If a job of this size will need local workers, has the module `preload` imported for them meanwhile."""
        if not self._scheduler and self._needs_cluster(2, size, "cpu"):
            self._has_fork_server = start_fork_server(preload)

    def pick_device(self, pick: Callable[[DeviceRequest], Device], request: DeviceRequest) -> Device:
        """Asks where the tasks will run. With a scheduler, it does not matter whether this machine has a GPU."""
        if not self._scheduler or request == "cpu":
            return pick(request)
        return self._on_a_gpu_worker(pick, request)

    def coordinate(self, function: Callable[[Map], Value], spread: Map, device: Device) -> Value:
        """Calls a function that both spreads work and computes on the device, so on a machine that has it."""
        if not self._scheduler or device == "cpu":
            return function(spread)
        return self._on_a_gpu_worker(function, partial(_map_from_a_worker, resources=self._resources(device)))

    def map(
        self, function: Callable[[Item], Value], items: Sequence[Item], *, size: int, device: Device = "cpu"
    ) -> Iterator[tuple[int, Value]]:
        """Yields each item's index and result as it finishes. `size` is the job's input in bytes."""
        if not self._needs_cluster(len(items), size, device):
            yield from enumerate(map(function, items))
            return

        client = self._client(device)
        with _explained(client):
            yield from _spread(client, function, items, self._resources(device))

    def _on_a_gpu_worker(self, function: Callable[[Item], Value], item: Item) -> Value:
        """Or on any worker, if none is marked."""
        ((_, result),) = self.map(function, [item], size=0, device="cuda")
        return result

    def _resources(self, device: Device) -> dict[str, float] | None:
        """None of the resource is used up, since a worker's one thread already keeps it to one task."""
        if device == "cpu" or not self._scheduler:
            return None
        workers = self._client(device).scheduler_info(n_workers=-1)["workers"].values()
        self._has_gpu_workers |= any(GPU_RESOURCE in worker["resources"] for worker in workers)
        return {GPU_RESOURCE: 0} if self._has_gpu_workers else None

    def _needs_cluster(self, tasks: int, size: int, device: Device) -> bool:
        if self._scheduler:
            return tasks > 0
        if tasks < 2 or self._count == 1:
            return False
        return self._count is not None or device in self._clients or size >= SMALL_JOB_BYTES

    def _client(self, device: Device) -> "Client":
        from distributed import Client

        kind: Device = "cpu" if self._scheduler else device
        if kind not in self._clients:
            if self._scheduler:
                self._clients[kind] = self._connect(self._scheduler)
            else:
                cluster = self._cleanup.enter_context(local_cluster(kind, self._count, forked=self._has_fork_server))
                self._clients[kind] = self._cleanup.enter_context(Client(cluster, set_as_default=False))
        return self._clients[kind]

    def _connect(self, scheduler: str) -> "Client":
        from distributed import Client

        try:
            client: Client = self._cleanup.enter_context(Client(scheduler, set_as_default=False))
        except ValueError as error:
            raise UserError(f"{scheduler} is not a Dask scheduler's address, such as tcp://host:8786") from error
        except OSError as error:
            raise PassingFault(f"cannot reach the Dask scheduler {scheduler}: {error}") from error
        try:
            client.wait_for_workers(1, timeout=SECONDS_FOR_A_FIRST_WORKER)
        except TimeoutError as error:
            raise PassingFault(f"the Dask scheduler {scheduler} has no workers") from error
        return client


def _spread(
    client: "Client", function: Callable[[Item], Value], items: Sequence[Item], resources: dict[str, float] | None
) -> Iterator[tuple[int, Value]]:
    """Dask holds several copies of a waiting task, which may hold a model. So only a few wait at a time."""
    from cloudpickle import dumps
    from distributed import as_completed

    submit = partial(client.submit, _each, pure=False, resources=resources)
    waiting = deque(_batches(len(items), len(client.nthreads())))
    under_way: dict[Future[list[Value]], range] = {}
    finished = as_completed(loop=client.loop)
    try:
        while waiting or under_way:
            # Workers are counted afresh, since more may join a cluster during a long pass.
            room = _TASKS_FOR_EACH_WORKER * max(len(client.nthreads()), 1) if waiting else 0
            while waiting and len(under_way) < room:
                batch = waiting.popleft()
                # As bytes, or the scheduler would unpickle its own copy.
                future = submit(dumps((function, [items[index] for index in batch])))
                under_way[future] = batch
                finished.add(future)
            future = next(finished)
            yield from zip(under_way.pop(future), future.result(), strict=True)
    finally:
        if client.status == "running":
            client.cancel(list(under_way))


def _batches(items: int, workers: int) -> Iterator[range]:
    """They shrink to one item, so that the workers finish together."""
    start = 0
    while start < items:
        share = (items - start) // (max(workers, 1) * _TASKS_FOR_EACH_WORKER)
        stop = start + min(max(share, 1), _MOST_ITEMS_IN_A_TASK)
        yield range(start, stop)
        start = stop


def _each(pickled: bytes) -> list[Any]:
    function, items = pickle.loads(pickled)
    return [function(item) for item in items]


@contextmanager
def _explained(client: "Client") -> Iterator[None]:
    from distributed import KilledWorker

    try:
        yield
    except KilledWorker as error:
        raise UserError("a task killed every worker that tried it, perhaps for lack of memory") from error
    except Exception as error:
        if client.status == "running":
            raise
        raise PassingFault("the connection to the Dask scheduler was lost; run again to resume") from error


def _map_from_a_worker(
    function: Callable[[Item], Value], items: Sequence[Item], /, *, resources: dict[str, float] | None
) -> list[Value]:
    from distributed import worker_client

    # This gives up the calling task's thread, so that even a lone worker can go on with the new ones.
    with worker_client() as client:
        return list(client.gather([client.submit(function, item, pure=False, resources=resources) for item in items]))
