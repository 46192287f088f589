"""Running tasks on a Dask cluster, through joblib."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from threading import Event
from typing import Any

from joblib import parallel_config

from fewfit.messages import InputError

CONNECT_SECONDS = 3
WORKER_SECONDS = 30


@contextmanager
def on_cluster(address: str, closers: list[Callable[[], object]]) -> Iterator[None]:
    """Send this thread's joblib work to the cluster. Adds to `closers` a call that withdraws the work."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('--cluster needs Dask. Install it with: pip install "dask[distributed]"') from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            "No Dask scheduler answers at {address}. Check the address (such as tcp://HOST:8786) and that "
            "`dask scheduler` is running there.",
            address=address,
        ) from error
    with client:
        closers.append(client.close)
        _check_workers(client, address)
        with parallel_config(backend="dask", client=client):
            yield


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError as error:
        raise InputError(
            "The scheduler at {address} has no workers. Start some with `dask worker`.", address=address
        ) from error
    wanted = version("fewfit")
    found = client.run(version, "fewfit", on_error="return")
    if others := [worker for worker, installed in found.items() if installed != wanted]:
        raise InputError("Install fewfit {version} on these workers: {names}.", version=wanted, names=others)


class Withdrawn(Event):
    """Made inside a worker's task. It is set once no client wants that task's result any more."""

    def __init__(self) -> None:
        from distributed import get_worker

        super().__init__()
        worker = get_worker()
        self._task = worker.state.tasks[worker.get_current_task()]

    def is_set(self) -> bool:
        return super().is_set() or self._task.state == "cancelled"
