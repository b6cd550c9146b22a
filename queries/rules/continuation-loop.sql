/*
title = "The harness asked the model again and again, and nothing came of it"
harm = "waste"
needs = ["replies", "tools"]
preview = true
summary = "The harness {what}{span}, with no tool call and no new message."
headline = "The harness keeps asking the model, though no work is done"
expected = "A harness that continues by itself stops when a round does no work."
why = "Each round is a full request to the model, until a limit or a person ends it."
remedy = "Stop the session, and clear whatever keeps it going, such as an active goal."
absent = "a tool call or a message between the rounds"
look_alikes = [
    "A goal or a schedule that starts turns in which the model works.",
    "A few dropped replies that asking again gets past.",
    "A Stop hook that sends the model back, which is `stop-hook-loop`.",
]
references = ["https://github.com/openai/codex/issues/45864", "https://github.com/anomalyco/opencode/issues/49008"]

[settings]
rounds = 10       # how many in a row make a loop
pause_seconds = 5 # the longest pause between one empty turn and the next
*/
WITH empty_turns AS (
    SELECT *, coalesce(turn = lag(turn) OVER log + 1
        AND coalesce(seconds_between(lag(ended_at) OVER log, started_at), 0) <= $pause_seconds, false) AS follows_on
    FROM _quiet_turns
    WHERE author IS DISTINCT FROM 'person' AND author IS DISTINCT FROM 'task' AND ended IS NOT NULL
    WINDOW log AS (PARTITION BY log_id ORDER BY turn)
),
-- A log that leaves calls out makes ordinary work look like a loop.
talkative_turns AS (
    SELECT log_id, turn
    FROM replies
    ANTI JOIN logged_calls USING (log_id, reply_id)
    SEMI JOIN (SELECT log_id FROM logs WHERE list_has_all(shows, ['tools', 'replies'])) USING (log_id)
    GROUP BY ALL
    HAVING count(*) >= $rounds - 1
),
rounds AS (
    SELECT session_id, log_id, started AS event_id, started_at AS time, turn_id AS id, true AS is_turn,
        count(*) FILTER (NOT follows_on) OVER (PARTITION BY log_id ORDER BY turn) AS run
    FROM empty_turns
    UNION ALL BY NAME
    SELECT session_id, log_id, event_id, time, coalesce(id, seq::VARCHAR) AS id, false AS is_turn,
        count(*) FILTER (kind <> 'reply') OVER (PARTITION BY log_id ORDER BY event_id) AS run
    FROM events
    SEMI JOIN talkative_turns USING (log_id, turn)
    WHERE agent IS NULL AND kind IN ('reply', 'tool_called', 'turn_started', 'message_delivered', 'hook_blocked')
    QUALIFY kind = 'reply'
)
SELECT
    session_id,
    own_id(session_id, arg_min(id, event_id)) AS subject,
    'proven' AS confidence,
    ['log/' || log_id] AS incident,
    if(is_turn, 'started ' || count(*) || ' empty turns in a row', 'asked the model ' || count(*) || ' times in a row')
        AS what,
    ' over ' || duration(seconds_between(min(time), max(time))) AS span,
    min(event_id) AS searched_from,
    max(event_id) AS searched_to,
    [
        cite('first round', min(event_id), 'the first of them'),
        cite('last round', max(event_id), 'the last, and still no work')
    ] AS evidence
FROM rounds
GROUP BY session_id, log_id, is_turn, run
HAVING count(*) >= $rounds
