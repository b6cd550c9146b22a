from typing import Annotated

from forensics.cli.common import TextOrJson, option
from forensics.cli.output import emit, note
from forensics.support.text import counted, printable, size


def cache(
    clear: Annotated[bool, option("--clear", help="Remove the index. The next scan reads every log again.")] = False,
    format: TextOrJson = "text",
) -> None:
    """Say where the index is and how big, or remove it.

    \b
    forensics cache
    forensics cache --clear
    """
    from forensics.output.data import to_json
    from forensics.store import upkeep

    usage = upkeep.usage()
    if clear:
        upkeep.clear()
        note(f"Removed {size(usage.bytes)} from {usage.path}" if usage.bytes else f"There is no index at {usage.path}")
    elif format == "json":
        emit(to_json(usage._asdict(), indent=True))
    elif usage.logs:
        emit(f"{printable(usage.path)}\n{size(usage.bytes)}, from {counted(usage.logs, 'log')}.\n")
        emit("It holds your prompts, replies and commands. `forensics cache --clear` removes it.\n")
    else:
        emit(f"{printable(usage.path)}\nIt holds no log.\n")
