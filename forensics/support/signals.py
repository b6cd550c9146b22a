"""Ends a command on Ctrl-C or SIGTERM, and keeps both out of code that cannot be stopped half-way."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from types import FrameType

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def exit_on_signal() -> Iterator[None]:
    """For a whole program. The stack unwinds, so that temporary copies and child processes are cleaned up."""
    arrived: list[int] = []

    def stop(number: int, frame: FrameType | None) -> None:
        arrived.append(number)
        if not _is_importing(frame):
            raise KeyboardInterrupt
        # Interrupted while it loads, DuckDB drops the exception or aborts the process.
        threading.Timer(0.02, _signal_main_thread, [number]).start()

    try:
        for number in _STOP_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, stop)
        yield
    finally:
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)  # only the clean-up at exit is left
        if arrived:
            sys.exit(128 + arrived[0])  # whichever error a library made of the interruption


def _is_importing(frame: FrameType | None) -> bool:
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None


def _signal_main_thread(number: int) -> None:
    if sys.platform == "win32":
        signal.raise_signal(number)
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, number)


@contextmanager
def signals_deferred() -> Iterator[None]:
    """A signal that arrives in the block takes effect at its end."""
    held: list[Callable[[], object]] = []
    try:
        with _intercepted(held.append):
            yield
    finally:
        for handle in held:
            handle()


@contextmanager
def cancelled_on_signal(cancel: Callable[[], None]) -> Iterator[None]:
    """For native work that an exception in the main thread does not stop."""

    def cancel_if_it_raises(handle: Callable[[], object]) -> None:
        try:
            handle()
        except BaseException:
            cancel()
            raise

    with _intercepted(cancel_if_it_raises):
        yield


@contextmanager
def _intercepted(intercept: Callable[[Callable[[], object]], None]) -> Iterator[None]:
    """In place of a signal's handler, `intercept` is called, with a function that runs that handler."""

    def instead_of(handler: Callable[[int, FrameType | None], object], number: int, frame: FrameType | None) -> None:
        intercept(partial(handler, number, frame))

    with ExitStack() as restore:
        # Python runs handlers in the main thread alone, so no other thread is ever interrupted.
        for number in _STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ():
            if callable(handler := signal.getsignal(number)):
                restore.callback(signal.signal, number, handler)
                signal.signal(number, partial(instead_of, handler))
        yield


@contextmanager
def children_ignore_sigint() -> Iterator[None]:
    """A process started in the block inherits the mask, so it is covered before it can install a handler."""
    with ExitStack() as restore:
        if sys.platform != "win32":
            from multiprocessing import resource_tracker

            resource_tracker.ensure_running()  # starting it later, with the first child, would clear the mask
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            restore.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield
