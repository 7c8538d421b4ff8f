"""Threads, progress and Ctrl-C for calls into the core."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import TypeVar

from shapemetric import _core
from shapemetric.support.arrays import as_integer

Result = TypeVar("Result")


def thread_count(n_jobs: int | None) -> int:
    """``None`` and -1 take what OpenMP allows, -2 one fewer, and so on."""
    jobs = -1 if n_jobs is None else as_integer(n_jobs, "n_jobs", -(2**31))
    if jobs == 0:
        raise ValueError("n_jobs must not be 0; None or -1 takes every thread")
    return jobs if jobs > 0 else max(1, _core.available_threads() + 1 + jobs)


@contextmanager
def execution(
    n_jobs: int | None = None, progress: bool = False, label: str = ""
) -> Iterator[_core.Execution]:
    """An ``Execution`` that stops on Ctrl-C and, if asked, draws a bar on standard error."""
    threads = thread_count(n_jobs)
    if not progress:
        yield _core.Execution(threads, None)
        return

    from tqdm import tqdm

    with tqdm(desc=label, total=1, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:

        def show(done: int, total: int) -> None:
            if total != bar.total or done < bar.n:
                bar.reset(total)
            bar.update(done - bar.n)

        yield _core.Execution(threads, show)


def interruptible(work: Callable[[], Result]) -> Result:
    """``work()``, for NumPy's decompositions, which release the GIL but cannot be stopped.

    Ctrl-C returns at once, and the work runs to its end on a thread of its own.
    """
    result: Future[Result] = Future()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not wait([result], timeout=0.05).done:
        pass
    return result.result()
