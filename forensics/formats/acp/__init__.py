"""Any agent that speaks the Agent Client Protocol. The protocol keeps no log, so there is no usual folder."""

from typing import TYPE_CHECKING

from forensics.formats.shared.program import Program

if TYPE_CHECKING:
    from forensics.formats.shared.allow_list import AllowList
    from forensics.formats.shared.reader import Reader


def _readers() -> "tuple[type[Reader], ...]":
    from forensics.formats.acp.connection import CaptureReader

    return (CaptureReader,)


def _allow_list() -> "AllowList":
    from forensics.formats.acp.allowed import ALLOW_LIST

    return ALLOW_LIST


ADAPTERS = {
    "claude-agent-acp": "https://github.com/agentclientprotocol/claude-agent-acp/issues",
    "codex-acp": "https://github.com/agentclientprotocol/codex-acp/issues",
}
"""Agents that wrap another program's engine. An adapter has its own versions and faults."""

PROGRAM = Program(
    name="acp",
    title="ACP agent",
    readers=_readers,
    allow_list=_allow_list,
    issue_pages=ADAPTERS,
    session_keys=("sessionId",),
)
