"""T3 Code's database: what the person typed. For a message that was lost, the text is nowhere else."""

from forensics.formats.claude.markers import author_of
from forensics.formats.shared.reader import DatabaseReader
from forensics.formats.shared.tracker import PERSON, SYSTEM, Author, MessageTracker
from forensics.formats.t3.claude import CLAUDE_PROVIDER
from forensics.model.events import Richness
from forensics.model.places import Item, Place
from forensics.model.values import EMPTY, Json, mapping, moment, string
from forensics.sources.database import Table

_SESSION_KEY_OF_PROVIDER = {CLAUDE_PROVIDER: "resume", "codex": "threadId"}


class _TypedMessages(DatabaseReader):
    """It cannot tell a lost message from a delivered one, so alone it checks nothing."""

    engine = "claude-code"
    host = "t3-code"
    attended = True
    richness = Richness.HOST_STATE
    shows = frozenset()

    def __init__(self, head: list[Item]) -> None:
        super().__init__(head)
        self._tracker: MessageTracker | None = None

    def add_message(
        self, place: Place, row: Json, session: str | None, provider: object, text: object, author: Author
    ) -> None:
        engine = None if provider == CLAUDE_PROVIDER else string(provider)
        self._tracker = self._tracker or MessageTracker(self.open_log(session or string(row.get("thread_id")), engine))
        place.time, place.record_id = moment(row.get("created_at")), string(row.get("message_id"))
        words = string(text) or ""
        self._tracker.sent(place, place.record_id or f"row-{place.seq}", words, author_of(words, EMPTY, author))


class StateReader(_TypedMessages):
    """`userdata/state.sqlite`, as the V1 orchestrator writes it."""

    format = "t3-state"
    title = "T3 Code database, V1"
    tables = (
        Table(
            "provider_session_runtime",
            "thread_id",
            "thread_id",
            ("provider_name", "resume_cursor_json"),
            json_columns=("resume_cursor_json",),
        ),
        Table(
            "projection_thread_messages",
            "thread_id",
            "message_id",
            ("message_id", "thread_id", "text", "created_at"),
            where="role = 'user'",
            order="created_at, rowid",
        ),
    )

    def __init__(self, head: list[Item]) -> None:
        super().__init__(head)
        self._runtime: Json = {}

    def feed(self, place: Place, record: Json) -> None:
        row = mapping(record.get("row"))
        if record.get("table") == "provider_session_runtime":
            self._runtime, self._tracker = row, None
            return
        resume = mapping(self._runtime.get("resume_cursor_json"))
        provider = self._runtime.get("provider_name")
        key = _SESSION_KEY_OF_PROVIDER.get(string(provider) or CLAUDE_PROVIDER, "sessionId")
        self.add_message(place, row, string(resume.get(key)), provider, row.get("text"), PERSON)


class StateV2Reader(_TypedMessages):
    """`userdata/statev2.sqlite`. It begins as a copy of V1's database, whose tables are then no longer written."""

    format = "t3-state-v2"
    title = "T3 Code database, V2"
    tables = (
        Table(
            "orchestration_v2_projection_provider_threads",
            "thread_id",
            "provider_thread_id",
            ("payload_json",),
            json_columns=("payload_json",),
        ),
        Table(
            "orchestration_v2_projection_messages",
            "thread_id",
            "message_id",
            ("message_id", "thread_id", "created_at", "payload_json"),
            json_columns=("payload_json",),
            where="role = 'user'",
            order="created_at, rowid",
        ),
    )

    def __init__(self, head: list[Item]) -> None:
        super().__init__(head)
        self._engine_thread: Json = {}

    def feed(self, place: Place, record: Json) -> None:
        row = mapping(record.get("row"))
        payload = mapping(row.get("payload_json"))
        if record.get("table") == "orchestration_v2_projection_provider_threads":
            self._engine_thread, self._tracker = mapping(payload.get("nativeThreadRef")) or self._engine_thread, None
            return
        session, provider = string(self._engine_thread.get("nativeId")), self._engine_thread.get("driver")
        author = PERSON if payload.get("createdBy") in (None, "user") else SYSTEM
        self.add_message(place, row, session, provider, payload.get("text"), author)
