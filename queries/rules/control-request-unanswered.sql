/*
title = "A control request got no answer"
harm = "dropped"
needs = ["requests"]
only_with = ["request_sent", "channel_failed"]
summary = "The {asker}'s {name} request got no answer{waited}."
headline = "The {asker}'s {name} request gets no answer"
expected = "Every control request is answered or withdrawn."
why = "The side that asked waits for ever, so the session hangs or the tool does not run."
remedy = """In the host, answer every request, with a refusal if need be, and keep the engine's input open until the \
    turn ends."""
absent = "a response to the request, or its withdrawal"
blame = "host"
undecided = "A request at the end of a capture may yet be answered."
recurrence = "This finding covers {count} such requests{during}."
look_alikes = [
    "A request that was withdrawn, or that was sent just before the process was ended.",
    "A permission prompt that is still open when the log ends. That is undecided.",
]
references = [
    "https://github.com/anthropics/claude-agent-sdk-typescript/issues/425",
    "https://github.com/anthropics/claude-agent-sdk-typescript/issues/376",
]

[settings]
seconds = 3  # how long an answer may take
*/
WITH ends AS (SELECT log_id, event_id, time FROM events WHERE kind IN ('process_exited', 'process_started'))
SELECT
    session_id,
    session_id || '/' || request_id AS subject,
    CASE
        WHEN coalesce(seconds_between(sent_at, e.time), 0) <= $seconds THEN 'undecided'
        ELSE if(call_id IS NULL, 'proven', 'suspected')
    END AS confidence,
    [concat_ws('/', e.event_id, asker)] AS incident,
    [call_id] AS about,
    asker,
    coalesce(name, 'control') AS name,
    ' in the ' || duration(seconds_between(sent_at, e.time)) || ' before the process ended' AS waited,
    'A person may have left the permission prompt open and closed the session. Check that the host showed it.' AS doubt,
    sent AS searched_from,
    e.event_id AS searched_to,
    [cite('asked', sent, 'the ' || asker || ' asked'), cite('ended', e.event_id, 'the process ended, with no answer')]
        AS evidence
FROM (SELECT * FROM requests WHERE closed IS NULL) AS r
ASOF LEFT JOIN ends AS e ON e.log_id = r.log_id AND r.sent < e.event_id
UNION ALL BY NAME
SELECT
    session_id,
    own_id(session_id, id) AS subject,
    'proven' AS confidence,
    ['channel/' || log_id] AS incident,
    true AS on_screen,
    'engine' AS asker,
    'permission' AS name,
    ': the channel to the host was closed, so the tool call failed' AS waited,
    [cite('failed', event_id, 'the engine could not ask for permission')] AS evidence
FROM events
WHERE kind = 'channel_failed'
QUALIFY count(*) OVER (PARTITION BY log_id) > 1
