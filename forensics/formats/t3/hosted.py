"""What T3 Code's logs of an engine have in common. Each frame goes to an adapter, which feeds that engine's reader."""

from typing import Protocol

from forensics.formats.shared.reader import Reader
from forensics.formats.t3.claude import CLAUDE_PROVIDER, SDK_SHOWS, ClaudeSdk
from forensics.formats.t3.cursor import CursorSdk
from forensics.formats.t3.opencode import EVENT, RESPONSE, OpenCodeSdk
from forensics.formats.t3.rpc import AcpAgent, Codex
from forensics.model.events import Richness
from forensics.model.places import Item, Place
from forensics.model.values import Json, string

ACP = "acp.ndjson-jsonrpc"
PROTOCOLS = {
    CLAUDE_PROVIDER: "claude-agent-sdk.query",
    "codex": "codex.app-server",
    "cursor": "cursor-agent-sdk.local",
    "opencode": "opencode-sdk.sse",
}


class Adapter(Protocol):
    def outgoing(self, place: Place, frame: Json, /) -> None: ...

    def incoming(self, place: Place, frame: Json, /) -> None: ...

    def closed(self, place: Place) -> None:
        """T3 Code closed its connection to the engine."""

    def finish(self, last: Place) -> None: ...


def path_within(frame: Json) -> tuple[str, ...]:
    """T3 Code puts a wrapper of its own around what OpenCode writes."""
    return {EVENT: ("event",), RESPONSE: ("data",)}.get(string(frame.get("type")) or "", ())


class HostedReader(Reader):
    engine = "claude-code"
    host = "t3-code"
    richness = Richness.TWO_WAY
    shows = SDK_SHOWS
    shares_file_with_stderr = True
    looks_ahead = 200

    def __init__(self, head: list[Item]) -> None:
        super().__init__(head)
        self.claude = ClaudeSdk(self)
        self._adapters: dict[str, Adapter] = {
            CLAUDE_PROVIDER: self.claude,
            "codex": Codex(self),
            "cursor": CursorSdk(self),
            "opencode": OpenCodeSdk(self),
        }

    def adapter(self, place: Place, provider: str | None, protocol: str | None) -> Adapter | None:
        """None for an engine that cannot be read, which is then named among the problems."""
        provider = (provider or CLAUDE_PROVIDER)[:40]
        if protocol == ACP:
            if (key := f"{ACP} {provider}") not in self._adapters:
                self._adapters[key] = AcpAgent(self, provider)
            return self._adapters[key]
        # An excerpt made by an early release hides the protocol of Claude's records.
        if provider in PROTOCOLS and (provider == CLAUDE_PROVIDER or protocol in (None, PROTOCOLS[provider])):
            return self._adapters[provider]
        over = f" over {protocol[:40]!r}" if protocol else ""
        self.unsupported.setdefault(f"T3 Code's log of the provider {provider!r}{over}", place)
        return None

    def finish(self, last: Place) -> None:
        for adapter in self._adapters.values():
            adapter.finish(last)
