"""Running tasks on a Dask cluster, through joblib. This module needs the `cluster` extra."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from importlib.metadata import version
from threading import Event
from typing import Any

from distributed import Client, KilledWorker, Security, get_worker
from distributed.comm import connect
from joblib import parallel_config
from joblib._dask import DaskDistributedBackend

from fewfit.messages import InputError

CONNECT_SECONDS = 3
WORKER_SECONDS = 30


class _Backend(DaskDistributedBackend):
    def effective_n_jobs(self, n_jobs: int) -> int:
        # Told of a single thread, joblib would run every task here and none on the cluster.
        return max(2, super().effective_n_jobs(n_jobs))

    def submit(self, func: Any, callback: Any = None) -> Future:
        # joblib would wait for ever on a task that Dask has given up, such as one that keeps killing workers.
        future = super().submit(func, callback)
        future.add_done_callback(lambda ended: ended.exception() and callback(ended.exception()))
        return future


@contextmanager
def on_cluster(address: str, closers: list[Callable[[], object]]) -> Iterator[None]:
    """Send this thread's joblib work to the cluster. Adds to `closers` a call that withdraws the work."""
    try:
        # A Client waits for ever on a port that accepts the connection and then says nothing.
        asyncio.run(asyncio.wait_for(_greet(address), CONNECT_SECONDS))
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (MemoryError, OSError, ValueError) as error:
        raise InputError(
            "No Dask scheduler answers at {address}. Check the address (such as tcp://HOST:8786) and that "
            "`dask scheduler` is running there.",
            address=address,
        ) from error
    with client:
        closers.append(client.close)
        _check_workers(client, address)
        try:
            with parallel_config(backend=_Backend(client=client)):
                yield
        except (CancelledError, KilledWorker, OSError) as error:
            raise InputError(
                "The cluster at {address} lost its scheduler, or a fit kept killing its workers. "
                "See the cluster's logs, and check that its workers have enough memory.",
                address=address,
            ) from error


async def _greet(address: str) -> None:
    connection = await connect(address, **Security().get_connection_args("client"))
    await connection.close()


def _check_workers(client: Client, address: str) -> None:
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
        super().__init__()
        worker = get_worker()
        self._task = worker.state.tasks[worker.get_current_task()]

    def is_set(self) -> bool:
        return super().is_set() or self._task.state == "cancelled"
