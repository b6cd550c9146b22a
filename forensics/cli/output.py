"""Data goes to standard output; progress and warnings go to standard error."""

import os
import select
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

from forensics.support.ci_jobs import is_in_a_job, safe_for_a_job, safe_if_in_a_job
from forensics.support.text import printable_lines

if TYPE_CHECKING:
    from rich.console import Console, ConsoleRenderable

_BYTES_WORTH_A_PROGRESS_BAR = 40 << 20
_has_lost_output = False


def emit(text: str) -> None:
    """As UTF-8, whatever the locale."""
    sys.stdout.flush()
    try:
        sys.stdout.buffer.write(text.encode(errors="replace"))
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        _reader_has_gone()


def note(message: str) -> None:
    print(printable_lines(safe_if_in_a_job(message)), file=sys.stderr, flush=True)


def fail(message: str) -> NoReturn:
    note(f"forensics: {message}")
    sys.exit(2)


def console() -> "Console":
    from rich.console import Console, RenderHook
    from rich.segment import Segments

    class PipeConsole(Console):
        def on_broken_pipe(self) -> None:
            _reader_has_gone()

    class JobFilter(RenderHook):
        """A last check of each printed piece. Commands also mask their results first, while the texts are whole."""

        def process_renderables(self, renderables: list["ConsoleRenderable"]) -> list["ConsoleRenderable"]:
            pieces = (piece for renderable in renderables for piece in screen.render(renderable))
            return [Segments(piece._replace(text=safe_for_a_job(piece.text)) for piece in pieces)]

    plain = bool(os.environ.get("NO_COLOR"))
    screen = PipeConsole(highlight=False, markup=False, emoji=False, color_system=None if plain else "auto")
    if is_in_a_job():
        screen.push_render_hook(JobFilter())
    return screen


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
    global _has_lost_output
    _has_lost_output = True
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def has_lost_output() -> bool:
    """Whether a write was refused. What a pipe took, and its reader never read, cannot be known."""
    return _has_lost_output


def has_reader_gone() -> bool:
    """Windows tells only when something is written."""
    if _has_lost_output or sys.platform == "win32":
        return _has_lost_output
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
