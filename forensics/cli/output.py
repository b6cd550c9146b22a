"""Data goes to standard output; progress and warnings go to standard error."""

import os
import select
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

from forensics.support.text import printable_lines

if TYPE_CHECKING:
    from rich.console import Console

_BYTES_WORTH_A_PROGRESS_BAR = 40 << 20
_has_lost_output = False
_was_output_refused = False


def emit(text: str) -> None:
    """As UTF-8, whatever the locale."""
    sys.stdout.flush()
    try:
        sys.stdout.buffer.write(text.encode(errors="replace"))
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        _reader_has_gone()


def note(message: str) -> None:
    print(printable_lines(message), file=sys.stderr, flush=True)


def fail(message: str) -> NoReturn:
    note(f"forensics: {message}")
    sys.exit(2)


def console() -> "Console":
    from rich.console import Console

    class PipeConsole(Console):
        def on_broken_pipe(self) -> None:
            _reader_has_gone()

    plain = bool(os.environ.get("NO_COLOR"))
    return PipeConsole(highlight=False, markup=False, emoji=False, color_system=None if plain else "auto")


@contextmanager
def paged_console() -> Iterator["Console"]:
    """What is written to it goes through the user's pager, if it is too long for their terminal."""
    screen = console()
    if not (sys.stdout.isatty() and sys.stdin.isatty()):
        yield screen
        return
    with screen.capture() as capture:
        yield screen
    pager = (os.environ.get("MANPAGER") or os.environ.get("PAGER") or "").split()
    if capture.get().count("\n") < screen.height or (pager and not shutil.which(pager[0])):
        emit(capture.get())
        return
    import pydoc

    os.environ["LESS"] = "-R " + os.environ.get("LESS", "")  # or less would show the colours' codes
    pydoc.pager(capture.get())


def _reader_has_gone() -> None:
    """As after `| head`. The rest of the output is dropped, and the exit code still says what was found."""
    global _was_output_refused
    _was_output_refused = True
    global _has_lost_output
    _has_lost_output = True
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def has_lost_output() -> bool:
    return _has_lost_output


def has_reader_gone() -> bool:
    """Windows tells only when something is written."""
    if _was_output_refused or sys.platform == "win32":
        return _was_output_refused
    output = select.poll()
    output.register(sys.stdout, select.POLLHUP)
    return any(events & (select.POLLERR | select.POLLHUP) for _, events in output.poll(0))


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = progress.SpinnerColumn(), "Reading logs", progress.BarColumn(), progress.TaskProgressColumn()
    bar = progress.Progress(*columns, progress.TimeElapsedColumn(), console=Console(stderr=True), transient=True)
    task = bar.add_task("")

    def advance(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        if total >= _BYTES_WORTH_A_PROGRESS_BAR:
            bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
