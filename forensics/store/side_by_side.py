"""Runs several statements at once. Ours are too small for DuckDB to share one of them out among threads."""

import os
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from graphlib import TopologicalSorter
from typing import TypeVar

from forensics.store.connection import Connection

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

_THREADS = min(4, os.cpu_count() or 1)


class SideBySide:
    """A connection runs one statement at a time, so each thread has its own."""

    def __init__(self, connect: Callable[[], Connection]) -> None:
        self._connect, self._connections, self._of_thread = connect, list[Connection](), threading.local()
        self._pool = ThreadPoolExecutor(_THREADS, initializer=self._start_thread)

    @property
    def connection(self) -> Connection | None:
        """That of the calling thread, if it is one of these."""
        return getattr(self._of_thread, "connection", None)

    def run(self, work: Callable[[K], T], needs: Mapping[K, Iterable[K]]) -> dict[K, T]:
        """Works on each key, once the work on those that it needs is done."""
        order, running, results = TopologicalSorter(needs), dict[Future[T], K](), dict[K, T]()
        order.prepare()
        while order.is_active():
            running |= {self._pool.submit(work, key): key for key in order.get_ready()}
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                results[key := running.pop(future)] = future.result()
                order.done(key)
        return results

    def close(self) -> None:
        """Ends what still runs after an error or a Ctrl-C."""
        self._pool.shutdown(wait=False, cancel_futures=True)
        for connection in self._connections:
            connection.interrupt()
        self._pool.shutdown()
        for connection in self._connections:
            connection.close()

    def _start_thread(self) -> None:
        self._of_thread.connection = connection = self._connect()
        self._connections.append(connection)
