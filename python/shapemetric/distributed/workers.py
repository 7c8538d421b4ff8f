"""Running independent tasks, in this process or on a Dask cluster."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from numpy.typing import NDArray

from shapemetric import __version__, _core
from shapemetric.support.execution import thread_count
from shapemetric.support.extras import needs_extra

if TYPE_CHECKING:
    from distributed import Client, Future

Key = TypeVar("Key")
#: Picklable, and holds all of its input, so that any worker can redo the work of a lost one.
Task: TypeAlias = Callable[[_core.Execution], NDArray[Any]]
ClientOrAddress: TypeAlias = "Client | str | None"

#: A task's time: long beside its overhead, yet little to lose in a kill.
TASK_SECONDS = 2.0
#: The most input that a task should carry. Dask warns at 10 MB.
TASK_BYTES = 8_000_000


class LocalWorkers:
    """Runs one task at a time, on all of this process's threads."""

    slots = 1

    def __init__(self, n_jobs: int | None) -> None:
        self.threads_per_task = thread_count(n_jobs)

    def run(self, tasks: Iterable[tuple[Key, Task]]) -> Generator[tuple[Key, NDArray[Any]]]:
        for key, task in tasks:
            yield key, task(_core.Execution(self.threads_per_task, None))


class DaskWorkers:
    """Runs one task on each thread of each worker."""

    threads_per_task = 1

    def __init__(self, client: "Client") -> None:
        self._client = client

    @property
    def slots(self) -> int:
        """The tasks that can run at once. Workers come and go."""
        return max(1, sum(self._client.nthreads().values()))

    def run(self, tasks: Iterable[tuple[Key, Task]]) -> Generator[tuple[Key, NDArray[Any]]]:
        """Results as they finish. Few tasks are out at once, which bounds everyone's memory."""
        from distributed import as_completed

        waiting = iter(tasks)
        keys: dict[Future[Any], Key] = {}
        finished = as_completed(loop=self._client.loop)

        def top_up() -> None:
            # The surplus lets an adaptive cluster see that it should grow.
            for key, task in islice(waiting, max(0, 16 + 3 * self.slots - len(keys))):
                future = self._client.submit(shapemetric_task, task, __version__, pure=False)
                keys[future] = key
                finished.add(future)

        try:
            top_up()
            for batch in finished.batches():
                for future, result in zip(batch, self._client.gather(batch), strict=True):
                    yield keys.pop(future), result
                    future.release()
                top_up()
        finally:
            for future in keys:
                future.release()


Workers: TypeAlias = LocalWorkers | DaskWorkers


def shapemetric_task(task: Task, version: str) -> NDArray[Any]:
    """What a worker runs. Dask's dashboard shows this name."""
    if version != __version__:
        raise ValueError(f"a worker has shapemetric {__version__}, but the client has {version}")
    return task(_core.Execution(1, None))


@contextmanager
def workers_of(client: ClientOrAddress, n_jobs: int | None) -> Iterator[Workers]:
    """This process for ``None``, else the cluster. A connection made here is closed here."""
    if client is None:
        yield LocalWorkers(n_jobs)
        return
    with needs_extra("dask", "Running on a cluster"):
        from distributed import Client

    if isinstance(client, Client):
        yield DaskWorkers(client)
    elif isinstance(client, str) and _is_address(client.strip()):
        with Client(client.strip(), set_as_default=False) as connected:
            yield DaskWorkers(connected)
    else:
        raise ValueError(
            "expected a Dask Client or a scheduler's address such as tcp://HOST:8786, "
            f"not {client!r}"
        )


def _is_address(text: str) -> bool:
    """Dask's client takes a minute to give up on a malformed address."""
    from distributed.comm.addressing import get_address_host_port

    try:
        host, port = get_address_host_port(text)
    except (ValueError, AssertionError):
        return False
    return bool(host) and 0 < port < 2**16
