"""A host runs `/context` in a second process, which writes to the same transcript. That must accuse nobody."""

import random
from datetime import datetime, timedelta
from uuid import UUID

from constructed import Transcript, busy, notification
from helpers import SAMPLES, found, only, read, write

import forensics

RECORDINGS = [
    log
    for log in sorted(SAMPLES.glob("*/silent/*/transcript/*.jsonl"))
    if not log.parent.parent.name.endswith("-constructed")
]
WEAVES_OF_EACH = 6
COMMAND = "<command-name>/context</command-name>\n<command-message>context</command-message>"


def woven(records, chance):
    """The second process loads the history at some record. Its queue is written at once, and the rest later."""
    at = chance.choice([n for n, record in enumerate(records) if record.get("type") == "assistant"])
    leaf, began = records[at], datetime.fromisoformat(records[at]["timestamp"])
    chain = [leaf["uuid"]]

    def record(kind, milliseconds, **fields):
        stamp = (began + timedelta(milliseconds=milliseconds)).isoformat(timespec="milliseconds")
        common = {"type": kind, "sessionId": leaf["sessionId"], "timestamp": stamp.replace("+00:00", "Z")}
        if kind != "queue-operation":
            chain.append(str(UUID(int=chance.getrandbits(128))))
            common |= {"parentUuid": chain[-2], "uuid": chain[-1], "version": leaf["version"]}
        return common | fields

    queue = [record("queue-operation", 7, operation=operation) for operation in ("enqueue", "dequeue")]
    hook = {"type": "hook_progress", "hookEvent": "SessionStart", "hookName": "SessionStart:resume"}
    rest = [record("progress", 3, data=hook) for _ in range(chance.randrange(3))]
    rest.append(record("user", 11, message={"role": "user", "content": COMMAND}))
    rest.append(record("system", 900, subtype="local_command", content="<local-command-stdout></local-command-stdout>"))
    first, second = sorted(at + 1 + chance.randrange(8) for _ in range(2))
    return [*records[:first], *queue, *records[first:second], *rest, *records[second:]]


def test_a_second_process_changes_no_finding_and_no_fate_in_a_healthy_recording(tmp_path):
    chance = random.Random(7)
    for number, log in enumerate(RECORDINGS):
        records = read(log)
        for weave in range(WEAVES_OF_EACH + 1) if any(r.get("type") == "assistant" for r in records) else ():
            own = [record | {"sessionId": f"{number}/{weave}"} for record in records]
            write(tmp_path / f"{number}-{weave}.jsonl", woven(own, chance) if weave else own)
    query = """
        SELECT session_id, list((text, fate) ORDER BY text, fate) FILTER (author = 'person')::VARCHAR AS fates,
            (SELECT count(*) FROM events e WHERE e.session_id = m.session_id AND kind = 'process_started') AS starts
        FROM messages AS m GROUP BY session_id
    """
    scan = forensics.scan(tmp_path, cache=False)
    told = {session: rest for session, *rest in forensics.sql(query, scan).iter_rows()}
    assert len(told) > 100
    assert [session for session, rest in told.items() if rest != told[session.split("/")[0] + "/0"]] == []
    own_findings = {finding.id for finding in forensics.scan(list(tmp_path.glob("*-0.jsonl")), cache=False).findings}
    assert [f.summary for f in scan.findings if f.id not in own_findings and f.severity != "info"] == []


def test_a_restart_that_the_conversation_goes_on_from_still_proves_a_loss_after_a_probe(tmp_path):
    log = busy().queue("enqueue", "Use staging.").wait(60)
    log.add("progress", data={"type": "hook_progress", "hookName": "SessionStart:resume"})
    log.prompt(COMMAND).send("Where were we?").reply()
    assert only(found(log.save(tmp_path), "message-lost")).confidence == "proven"


def test_a_prompt_that_waited_for_a_new_release_to_start_is_not_lost(tmp_path):
    log = Transcript("2.1.45").send("Go.").reply().wait(3600).queue("enqueue").wait(20).queue("dequeue")
    log.version = "2.1.47"
    assert found(log.prompt("Go on.").reply().save(tmp_path), "message-lost") == []


def test_a_prompt_whose_record_was_not_written_is_not_lost_if_the_reply_hangs_on_it(tmp_path):
    log = Transcript().send("Go.").reply().queue("enqueue", "Move them.").queue("dequeue").lose_parent().reply()
    assert found(log.send("Thanks.").reply().save(tmp_path), "message-lost") == []


def test_a_busy_engine_that_rotates_its_queue_takes_the_message_that_it_puts_back(tmp_path):
    log = busy().queue("enqueue", notification()).queue("enqueue", "Move them.")
    for text in (notification(), "Move them.", notification()):
        log.wait(-1).queue("dequeue").wait(-1).queue("enqueue", text)
    log.result().queue("remove").queue("remove").reply()
    assert found(log.send("Thanks.").reply().save(tmp_path), "message-lost") == []


def test_a_prompt_that_is_written_ahead_of_a_stop_accounts_for_the_work_after_it(tmp_path):
    log = busy()
    call = log.parent
    log.queue("dequeue").prompt(notification()).parent = call
    log.rejected().wait(5).call().result().call().result().reply()
    assert found(log.save(tmp_path), "work-after-cancel") == []


def test_a_background_subagent_that_outlives_the_note_of_a_stop_was_neither_killed_nor_disobedient(tmp_path):
    log = Transcript().prompt("Go.").call("Agent", description="Plan", prompt="Plan it.")
    log.result(toolUseResult={"agentId": "a1", "status": "async_launched"})
    agent = Transcript(session=log.session).wait(2).prompt("Plan it.").prompt("[Request interrupted by user]")
    agent.wait(5).call().result().call().result().reply()
    own = [record | {"isSidechain": True, "agentId": "a1"} for record in agent.records]
    write(tmp_path / "agent-a1.jsonl", own)
    log.prompt("[Request interrupted by user]").save(tmp_path)
    assert forensics.scan(tmp_path, cache=False).findings == []


def test_several_start_hooks_and_the_engines_own_note_are_one_restart(tmp_path):
    log = Transcript().prompt("Go.").reply()
    for _ in range(3):
        log.add("progress", data={"type": "hook_progress", "hookName": "SessionStart:resume"})
    log.resume().prompt("On.").reply()
    assert len(forensics.sql("FROM events WHERE kind = 'process_started'", log.save(tmp_path))) == 1


def test_a_prompt_behind_a_hosts_instructions_is_the_persons(tmp_path):
    log = Transcript().send("<house_rules>\nKeep to this folder.\n</house_rules>\n\nSort the notes.").reply()
    session = only(forensics.scan(log.save(tmp_path), cache=False).sessions)
    assert (session.first_prompt, session.attended) == ("Sort the notes.", True)


def test_a_subagents_relayed_calls_are_its_own():
    sample = SAMPLES / "subagent-failure-hidden/silent/subagent-only-in-progress-records-constructed"
    calls = forensics.sql("SELECT tool, agent IS NOT NULL, outcome FROM tool_calls ORDER BY tool", sample)
    assert calls.rows() == [("Agent", False, "ok"), ("Write", True, "ok")]
