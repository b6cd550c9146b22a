"""Each sequence of a transcript's queue records, and what it says of every message.

A step is a word and, after a colon, a text. Steps are a second apart, and `+` puts one at the moment of the last.
"""

import pytest
from constructed import Transcript, notification
from helpers import SAMPLES

import forensics

TEXTS = {"TASK": notification(), "JSON": "{}", "NOTE": '{"task_id":"b1"}', "SYSTEM": "<tick>1</tick>"}
STEPS = {
    "enqueue": lambda log, text: log.queue("enqueue", text),
    "dequeue": lambda log, text: log.queue("dequeue"),
    "remove": lambda log, text: log.queue("remove", text),
    "drop": lambda log, text: log.queue("remove", text, reason="cleared_on_cancel"),
    "popAll": lambda log, text: log.queue("popAll", text),
    "popOne": lambda log, text: log.queue("popOne", text),
    "user": Transcript.prompt,
    "attach": Transcript.attach,
    "attach-id": lambda log, text: log.attach(text, source_uuid="the-hosts-id"),
    "attach-time": lambda log, text: log.attach(text, timestamp=log.records[-1]["timestamp"]),
    "call": lambda log, text: log.call(),
    "reply": lambda log, text: log.reply(),
    "resume": lambda log, text: log.resume(),
    "schedule": lambda log, text: log.add("system", subtype="scheduled_task_fire"),
    "wait": lambda log, text: log.wait(int(text or 10)),
    "in-a-subagent": lambda log, text: [record.update(isSidechain=True, agentId="a1") for record in log.records],
    "version": lambda log, text: setattr(log, "version", text),
}
CASES = {
    "a prompt": ("enqueue:A dequeue user:A reply", "A recorded text @2"),
    "a prompt that was never queued": ("user:A reply", "A recorded id @1"),
    "a prompt with no dequeue": ("call enqueue:A user:A reply", "A busy recorded text @3"),
    "a prompt that was sent as blocks": ("enqueue dequeue user:A reply", "A recorded order @2"),
    "the same, by the engine": ("enqueue dequeue user:SYSTEM reply", "<tick>1< system recorded order @2"),
    "a later prompt to a subagent": ("user:A reply user:B reply in-a-subagent", "B system recorded id @3"),
    "a batch": (
        "call enqueue:A enqueue:B reply dequeue dequeue user:A|B reply",
        "A busy recorded text @5; B busy recorded text @6",
    ),
    "a batch with a message sent as blocks": (
        "call enqueue:A enqueue:C enqueue reply dequeue dequeue user:A|B reply",
        "A busy recorded text @6; C busy log_ends @9; ? busy recorded order @7",
    ),
    "a batch in records of its own": (
        "call enqueue:A enqueue:B reply dequeue dequeue user:A +user:B reply",
        "A busy recorded text @5; B busy recorded text @6",
    ),
    "a prompt that the engine expanded": ("enqueue:A dequeue user:X reply", "A recorded order @2"),
    "an expanded prompt that could be either of two": (
        "call enqueue:A enqueue:B wait dequeue user:X reply resume",
        "A busy assumed guess @4; B busy gone guess @7",
    ),
    "an expanded prompt that was taken at once": (
        "call enqueue:A wait enqueue:B dequeue user:X reply",
        "A busy overtaken guess @5; B busy assumed guess @4",
    ),
    "an expanded prompt beside a message that is named later": (
        "call enqueue:A enqueue:B wait dequeue user:X call attach:A reply",
        "A busy recorded text @7; B busy recorded order @4",
    ),
    "an expanded prompt after one that was named": (
        "enqueue:A dequeue user:A call enqueue:A wait dequeue user:X reply",
        "A recorded text @2; A busy recorded order @6",
    ),
    "an expanded prompt beside a message sent as blocks": (
        "call enqueue:A enqueue wait dequeue user:X",
        "A busy log_ends guess @5; X busy assumed guess @4",
    ),
    "a command's record is no other message's": (
        "call enqueue:A wait dequeue user:<command-name>/cost</command-name>",
        "A busy unexplained order @3; <command command recorded id @4",
    ),
    "a command's record": (
        "call enqueue enqueue:/cost wait dequeue user:<command-name>/cost</command-name>",
        "? busy log_ends @5; /cost command busy recorded text @4",
    ),
    "a notification that names nothing": (
        "call enqueue:A enqueue:SYSTEM wait dequeue user:<tick>2</tick> reply",
        "A busy log_ends guess @6; <tick>1< system busy assumed guess @4",
    ),
    "the same words again, taken at once": (
        "call enqueue:A wait enqueue:A +dequeue user:A reply",
        "A busy gone @5; A recorded text @4",
    ),
    "an engine that only seemed busy": ("call enqueue:A +dequeue user:A reply", "A recorded text @3"),
    "a long text inside a prompt with no dequeue": (
        "call enqueue:Please_use_the_staging_database user:Note:Please_use_the_staging_database reply",
        "Please_u busy recorded text @3",
    ),
    "a short text inside a prompt with no dequeue": (
        "call enqueue:no user:I_know reply",
        "no busy overtaken @3; I_know recorded id @3",
    ),
    "a short text inside a dequeued prompt": (
        "call enqueue:A enqueue:no wait dequeue user:Note:no reply",
        "A busy overtaken @5; no busy recorded text @4",
    ),
    "a built-in command as text": (
        "call enqueue:/compact reply dequeue user:/compact reply",
        "/compact command busy as_text text @5",
    ),
    "folded into the turn": ("call enqueue:A remove attach:A reply", "A busy recorded text @3"),
    "folded in, the attachment first": ("call enqueue:A attach:A remove reply", "A busy recorded text @4"),
    "folded in, with a removal alone": ("call enqueue:A remove reply", "A busy recorded order @3"),
    "a removal that names its message": (
        "call enqueue:A enqueue:B remove:B reply",
        "A busy log_ends @5; B busy recorded text @4",
    ),
    "a removal that names nothing queued": ("call enqueue:A remove:X reply", "A busy log_ends @4"),
    "a removal on a cancel": ("call enqueue:A drop:A reply", "A busy requested text @3"),
    "an attachment that bears its time": (
        "call enqueue enqueue attach-time:B reply",
        "? busy log_ends @5; B busy recorded id @4",
    ),
    "an attachment for a message sent as blocks": ("call enqueue remove attach:A reply", "A busy recorded order @3"),
    "an attachment that was never queued": ("call attach:A reply", "A recorded id @2"),
    "an attachment again, for display": ("call enqueue:A attach:A attach:A reply", "A busy recorded text @3"),
    "an attachment again, after a reply": (
        "call enqueue:A attach:A call attach:A reply",
        "A busy recorded text @3 and text @5",
    ),
    "the same with the host's id": (
        "call enqueue:A attach-id:A call attach-id:A reply",
        "A busy recorded text @3 and id @5",
    ),
    "a reply parts a removal from a later attachment": (
        "call enqueue:A remove call enqueue:B attach:B reply",
        "A busy recorded order @3; B busy recorded text @6",
    ),
    "taken back by name": ("call enqueue:A enqueue:B popAll:A", "A busy requested text @4; B busy log_ends @4"),
    "all taken back": (
        "call enqueue:A enqueue:TASK enqueue:B popAll",
        "A busy requested order @5; <task-no task busy log_ends @5; B busy requested order @5",
    ),
    "the last taken back": ("call enqueue:A enqueue:B popOne", "A busy log_ends @4; B busy requested order @4"),
    "taken, and the log ends": ("enqueue:A dequeue", "A assumed implied @2"),
    "taken, and the log goes on": ("call enqueue:A dequeue reply", "A busy unexplained order @3"),
    "taken, and a prompt follows the next reply": (
        "call enqueue:A dequeue reply user:X reply",
        "A busy unexplained order @3; X recorded id @5",
    ),
    "taken, and another prompt is built": (
        "call enqueue:A enqueue:B wait dequeue dequeue user:B reply",
        "A busy unexplained order @5; B busy recorded text @4",
    ),
    "queued again by a busy engine": (
        "call enqueue:A dequeue enqueue:A dequeue user:A reply",
        "A busy recorded text @5",
    ),
    "queued again after another was taken": (
        "call enqueue:A enqueue:SYSTEM wait dequeue enqueue:A wait dequeue user:A reply",
        "A busy recorded text @6; <tick>1< system busy unexplained guess @4",
    ),
    "typed twice": ("call enqueue:A enqueue:A attach:A reply", "A busy recorded text @4; A busy log_ends @5"),
    "lost with its process": ("call enqueue:A resume", "A busy gone @3"),
    "a new process's first prompt": (
        "call enqueue:A wait enqueue:B dequeue resume user:B reply",
        "A busy gone @5; B busy recorded text @4",
    ),
    "the same, sent as blocks": (
        "call enqueue:A wait enqueue dequeue resume user:B reply",
        "A busy gone @5; B busy recorded order @4",
    ),
    "lost, and typed again": ("call enqueue:A resume user:A reply", "A busy gone @3; A recorded id @4"),
    "lost, and then named after all": ("call enqueue:A resume dequeue user:Note:A reply", "A busy recorded text @4"),
    "sent as blocks, overtaken, and then delivered after all": (
        "call enqueue wait user:B reply remove",
        "? busy assumed guess @5; B recorded id @3",
    ),
    "overtaken": ("call enqueue:A wait user:B reply", "A busy overtaken @3; B recorded id @3"),
    "overtaken twice": (
        "call enqueue:A wait user:B reply user:C reply",
        "A busy doubtful @3; B recorded id @3; C recorded id @5",
    ),
    "passed over by an idle engine": (
        "call enqueue:A reply wait enqueue:B dequeue user:B reply",
        "A busy gone @6; B recorded text @5",
    ),
    "passed over by a prompt whose turn has not ended": (
        "call enqueue:A reply wait enqueue:B dequeue user:B call",
        "A busy overtaken @6; B recorded text @5",
    ),
    "queued after the prompt that is answered": (
        "call enqueue:B wait enqueue:A wait dequeue user:B reply",
        "B busy recorded text @4; A busy log_ends @6",
    ),
    "a notification before deliveries were recorded": (
        "version:2.1.40 call enqueue:TASK wait user:B reply",
        "<task-no task busy assumed implied @2; B recorded id @3",
    ),
    "the same at the end of the log": ("version:2.1.40 call enqueue:TASK", "<task-no task busy assumed implied @2"),
    "gone with /clear": (
        "call enqueue:/clear enqueue:A wait dequeue user:<command-name>/clear</command-name>",
        "/clear command busy recorded text @4; A busy",
    ),
    "text in a machine's form": ("call enqueue:JSON resume", "{} system busy gone @3"),
    "the engine's note of a task": ("call enqueue:NOTE resume", '{"task_i system busy'),
    "a scheduled prompt": ("schedule enqueue:A", "A system log_ends @2"),
    "a scheduled prompt, queued first": ("reply enqueue:A schedule", "A system log_ends @3"),
}


def transcript(steps):
    log = Transcript()
    for step in steps.split():
        word, _, text = step.removeprefix("+").partition(":")
        STEPS[word](log.wait(-step.startswith("+")), TEXTS.get(text, text.replace("|", "\n")))
    return log


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    """Each message as its text, its author unless it is a person, its fate, how it was paired, and at which line."""
    folder = tmp_path_factory.mktemp("queues")
    sessions = {transcript(steps).save(folder).stem: name for name, (steps, _) in CASES.items()}
    query = """
        SELECT m.session_id, concat_ws(' ', coalesce(left(m.text, 8), '?'), nullif(author, 'person'),
            if(during_turn, 'busy', NULL), fate_detail, m.pairing, '@' || e.line,
            'and ' || again.pairing || ' @' || again.line)
        FROM messages AS m
        LEFT JOIN events AS e ON e.event_id = settled
        LEFT JOIN events AS again
            ON again.log_id = e.log_id AND again.id = e.id AND again.kind = e.kind AND again.event_id > e.event_id
        ORDER BY coalesce(arrived, settled)
    """
    rows = forensics.sql(query, folder).rows()
    return {name: "; ".join(told for id, told in rows if id == session) for session, name in sessions.items()}


@pytest.mark.parametrize("name", CASES)
def test_a_sequence_of_queue_records(name, messages):
    assert messages[name] == CASES[name][1]


@pytest.mark.parametrize(("name", "bears_the_id"), [("a prompt", [True]), ("a batch", [False, False])])
def test_a_records_id_names_a_message_only_if_it_holds_no_other(name, bears_the_id, tmp_path):
    query = "SELECT parent IS NOT NULL FROM events WHERE kind = 'message_delivered'"
    assert forensics.sql(query, transcript(CASES[name][0]).save(tmp_path)).to_series().to_list() == bears_the_id


def test_a_message_in_a_stored_queue_is_still_waiting_when_the_log_ends(tmp_path):
    events = (SAMPLES / "message-lost/fires/opencode/events.sse").read_text()
    (tmp_path / "cut").write_text(events[: events.index("\n", events.index("HERON")) + 1])
    assert forensics.sql("SELECT fate FROM messages WHERE text LIKE '%HERON%'", tmp_path).rows() == [("waiting",)]
