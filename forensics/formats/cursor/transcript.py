import re

from forensics.formats.cursor.tools import TOOLS
from forensics.formats.shared.errors import add_api_error
from forensics.formats.shared.reader import Match, Reader, sure_if
from forensics.formats.shared.replies import add_reply_text
from forensics.formats.shared.tracker import PERSON, SYSTEM, add_unqueued_message
from forensics.model.events import Log, Richness
from forensics.model.places import Item, Place
from forensics.model.values import Json, mapping, mappings, moment, prose, string

QUERY_TAGS = ("<user_query>", "</user_query>")
OUTCOMES = {"success": "completed", "error": "failed", "aborted": "aborted"}
STOPPED = "User aborted request"
_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
TIMESTAMP = (
    rf"<timestamp>[A-Z][a-z]{{2,5}}day, (?:{'|'.join(_MONTHS)}) \d\d?, \d{{4}}, \d\d?:\d\d [AP]M "
    r"\(UTC(?:[+-]\d\d?(?::\d\d)?)?\)</timestamp>"
)
_ID = re.compile(r"(?:agent-)?[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class TranscriptReader(Reader):
    """`agent-transcripts/<id>/<id>.jsonl`, with `subagents/<id>.jsonl` beside it.

    It has no results, ids or queue, only its prompts may have a time, and only the path names the session. Only the
    last turn keeps its `turn_ended`, because the next one rewrites the file.
    """

    format = "cursor-transcript"
    title = "Cursor transcript"
    engine = "cursor"
    richness = Richness.ONE_WAY
    shows = frozenset({"replies"})

    def __init__(self, head: list[Item]) -> None:
        super().__init__(head)
        path = head[0][0].source.own_path
        own_id, is_subagent = _ID.match(path.name), path.parent.name == "subagents"
        session = _ID.match(path.parent.parent.name) if is_subagent else own_id
        self._log: Log = self.open_log(session[0] if session else None)
        self._log.agent = own_id[0] if own_id and is_subagent else None

    @classmethod
    def recognises(cls, record: Json, prefix: str) -> Match:
        is_message = record.keys() == {"role", "message"} and record["role"] in ("user", "assistant")
        is_ending = record.get("type") == "turn_ended" and string(record.get("status")) in OUTCOMES
        return sure_if(is_ending or (is_message and "content" in mapping(record["message"])))

    def feed(self, place: Place, record: Json) -> None:
        log, content = self._log, mapping(record.get("message")).get("content")
        record_id = f"{log.agent or 'entry'}-{place.seq}"
        if record.get("role") == "user":
            self._prompt(place, record_id, prose(content))
        elif record.get("role") == "assistant":
            self._reply(place, record_id, content)
        elif record.get("type") == "turn_ended":
            outcome = OUTCOMES.get(string(record.get("status")) or "", "completed")
            if STOPPED in (string(record.get("error")) or ""):
                outcome = "aborted"
            if outcome == "failed":
                add_api_error(log, place, record_id, string(record.get("error")) or "")
            elif outcome == "aborted":
                log.add(place, "interrupt_noted", record_id)
            log.add(place, "turn_ended", record_id, status=outcome)
            log.turn = None
        else:
            self.keep_unknown(log, place, record.get("type") or record.get("role"))

    def _prompt(self, place: Place, record_id: str, text: str) -> None:
        """Cursor wraps what was typed, and sends its own notes in other tags."""
        preamble, is_wrapped, rest = text.partition(QUERY_TAGS[0])
        place.time = _time_in(preamble)
        author = SYSTEM if self._log.agent or (not is_wrapped and text.startswith("<")) else PERSON
        self._log.begin_turn(place, record_id).name = author.name
        typed = rest.rsplit(QUERY_TAGS[1], 1)[0].strip() if is_wrapped else text
        add_unqueued_message(self._log, place, record_id, typed, author)

    def _reply(self, place: Place, record_id: str, content: object) -> None:
        log = self._log
        reply = log.add(place, "reply", record_id)
        add_reply_text(log, place, reply, prose(content), QUERY_TAGS[:1])
        for position, block in enumerate(mappings(content)):
            if block.get("type") == "tool_use":
                call_id, tool = f"{record_id}.{position}", string(block.get("name"))
                given = block.get("input")
                arguments = {"patch": given} if type(given) is str else mapping(given)
                TOOLS.add_call(log, place, call_id, tool, arguments, reply.id).pairing = "order"
                log.add(place, "tool_result", call_id, status="elided")


def _time_in(preamble: str) -> int | None:
    """From a time such as `Monday, Jun 1, 2026, 2:20 PM (UTC-4)`. It is in English, whatever the locale is here."""
    if not (match := re.search(TIMESTAMP, preamble)):
        return None
    stamp = match[0]
    day, year, hour, minute, zone_hours, zone_minutes, *_ = (*map(int, re.findall(r"\d+", stamp)), 0, 0)
    month, hour = _MONTHS.index(stamp.split()[1]) + 1, hour % 12 + 12 * (" PM " in stamp)
    zone = f"{'-' if 'UTC-' in stamp else '+'}{zone_hours:02}:{zone_minutes:02}"
    return moment(f"{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}{zone}")
