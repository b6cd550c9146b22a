import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def garbage_collection_paused() -> Iterator[None]:
    """A scan makes millions of objects, and the collector would search them again and again in vain."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def kept_until_exit() -> Iterator[None]:
    """For a command that soon ends: the collector never searches what the block made."""
    with garbage_collection_paused():
        yield
        gc.freeze()


def collect_garbage_seldom() -> None:
    """For a whole command. Searching the libraries' objects as they load, and again at exit, takes 0.2 s."""
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
