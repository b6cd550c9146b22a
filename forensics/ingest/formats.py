"""Every reader. A format is recognised by content: the first reader to claim a record reads the file."""

from forensics.ingest.claude.stream import StreamReader
from forensics.ingest.claude.transcript import TranscriptReader
from forensics.ingest.codex.app_server import AppServerReader
from forensics.ingest.codex.rollout import RolloutReader
from forensics.ingest.database import DatabaseReader, Schemas
from forensics.ingest.log import Reader
from forensics.ingest.opencode.events import EventStreamReader
from forensics.ingest.opencode.stored import ExportReader, StoredSessionReader
from forensics.ingest.t3.digest import DigestReader
from forensics.ingest.t3.provider_log import ProviderLogReader
from forensics.ingest.t3.replay import ReplayReader
from forensics.ingest.t3.state import StateReader
from forensics.ingest.vocabulary import Capability

# The two that look inside any envelope come last.
READERS: tuple[type[Reader], ...] = (
    TranscriptReader,
    ProviderLogReader,
    ReplayReader,
    DigestReader,
    StateReader,
    EventStreamReader,
    StoredSessionReader,
    ExportReader,
    RolloutReader,
    StreamReader,
    AppServerReader,
)
SCHEMAS: Schemas = tuple(reader.tables for reader in READERS if issubclass(reader, DatabaseReader))
EXPECTED = (
    "Expected a Claude Code transcript, stream-json output or capture; a T3 Code provider log or database; "
    "an OpenCode event stream, database or export; or a Codex rollout or app-server capture."
)


def format_table() -> dict[str, frozenset[Capability]]:
    """What each form of each format can show, by title."""
    forms = {
        title: shows for reader in READERS for title, shows in {reader.title: reader.shows, **reader.variants}.items()
    }
    return dict(sorted(forms.items()))
