"""Hands batches of units to this process, to a pool of processes, or to a Dask cluster."""

import gc
import heapq
import os
import signal
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from forensics.errors import ForensicsError
from forensics.scanning.units import Unit
from forensics.sources.limits import MIB
from forensics.support.signals import children_ignore_sigint, signals_deferred

T = TypeVar("T")
Task = Callable[[list[Unit]], T]

# Rules cost about the same for a small batch as for a large one, so batches are as large as memory allows.
_LARGEST_BATCH = 256 * MIB
_SMALLEST_WORTH_A_PROCESS = 24 * MIB
_COST_OF_A_FILE = 48 * 1024
SECONDS_WITHOUT_A_WORKER = 30


def weight(unit: Unit) -> int:
    return sum(source.size + _COST_OF_A_FILE for source in unit)


def split(units: Sequence[Unit], parts: int) -> list[list[Unit]]:
    """Into batches of about equal weight, at least `parts` of them if there are units enough."""
    rounds = -(-sum(map(weight, units)) // (_LARGEST_BATCH * parts))
    count = min(len(units), rounds * parts)
    batches: list[list[Unit]] = [[] for _ in range(count)]
    loads = [(0, index) for index in range(count)]
    for unit in sorted(units, key=weight, reverse=True):
        load, index = heapq.heappop(loads)
        batches[index].append(unit)
        heapq.heappush(loads, (load + weight(unit), index))
    return batches


def run_locally(
    task: Task[T], units: Sequence[Unit], jobs: int | None, reads_logs: bool = True
) -> Iterator[tuple[list[Unit], T]]:
    enough = _SMALLEST_WORTH_A_PROCESS if reads_logs else _LARGEST_BATCH
    worthwhile = min(len(units), sum(map(weight, units)) // enough)
    if worthwhile > 1 and jobs != 1:
        import loky

        if (processes := min(worthwhile, jobs or loky.cpu_count())) > 1:
            yield from _run_in_pool(task, split(units, processes), processes)
            return
    for batch in split(units, 1):
        yield batch, task(batch)


def _run_in_pool(task: Task[T], batches: list[list[Unit]], processes: int) -> Iterator[tuple[list[Unit], T]]:
    # loky neither forks, which polars' threads do not survive, nor imports the caller's script again.
    import loky

    pool = None
    try:
        # A pool that is interrupted while it starts or stops loses track of its workers and its semaphores.
        with signals_deferred(), children_ignore_sigint():
            pool = loky.ProcessPoolExecutor(
                processes, initializer=_prepare_worker, initargs=(os.getpid(),), env={"POLARS_MAX_THREADS": "1"}
            )
            futures = {pool.submit(_after_collecting, task, batch): batch for batch in batches}
        for future in as_completed(futures):
            yield futures.pop(future), future.result()
    except BrokenExecutor:
        raise ForensicsError("A worker process was killed, perhaps for lack of memory. Try --jobs 1.") from None
    finally:
        if pool:
            with signals_deferred():
                pool.shutdown(kill_workers=True)


def _prepare_worker(parent: int) -> None:
    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=leave_with_parent, daemon=True).start()


def _after_collecting(task: Task[T], batch: list[Unit]) -> T:
    """A batch's garbage is collected before the next, so that no result waits for it and the last is never swept."""
    gc.collect(0)
    return task(batch)


def run_on_cluster(task: Task[T], units: Sequence[Unit], scheduler: str) -> Iterator[tuple[list[Unit], T]]:
    try:
        import distributed
    except ImportError:
        raise ForensicsError("--scheduler needs Dask. Install the project with its `cluster` extra.") from None
    try:
        client = distributed.Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ForensicsError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client, client.as_current():
        try:
            _require_a_worker(client)
            batches = split(units, 2 * max(1, sum(client.nthreads().values())))
            # Dask would search a list of units for futures, element by element.
            futures: dict[Any, list[Unit]] = {
                client.submit(partial(task, batch), key=f"judge-{uuid.uuid4().hex}"): batch for batch in batches
            }
            while futures:
                with suppress(TimeoutError):
                    distributed.wait(list(futures), timeout=1, return_when="FIRST_COMPLETED")
                finished = [future for future in futures if future.done()]
                if not finished:
                    _require_a_worker(client)
                for future in finished:
                    yield futures.pop(future), future.result()
        except ForensicsError:
            raise
        except Exception as error:  # Dask re-raises whatever went wrong on a worker or on the way there
            raise ForensicsError(f"The cluster could not finish the scan: {type(error).__name__}: {error}") from None


def _require_a_worker(client: Any) -> None:
    """Dask runs a lost worker's batch again, and would wait for ever for a worker to run it on."""
    try:
        client.wait_for_workers(1, timeout=SECONDS_WITHOUT_A_WORKER)
    except TimeoutError:
        raise ForensicsError(f"The cluster has had no worker for {SECONDS_WITHOUT_A_WORKER} s.") from None
