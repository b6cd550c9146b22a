/*
title = "A Stop hook would not let the turn end"
harm = "waste"
needs = ["hooks"]
only_with = ["hook_blocked"]
summary = "A Stop hook sent the model back {times} with {feedback}, and the model did nothing new."
expected = "A hook that blocks the end of a turn lets go when its feedback has no effect."
why = "Each round is a full request to the model."
remedy = "Make the hook exit 0 when it has already blocked once."
absent = "a tool call between the rounds"
blame = "setup"
look_alikes = ["A deliberate keep-going loop, in which the model works between rounds."]
references = ["https://github.com/anthropics/claude-code/issues/43906", "https://github.com/openai/codex/issues/37937"]

[settings]
rounds = 4  # how many blocks in a row make a loop
*/
WITH blocks AS (
    SELECT b.*, c.called AS last_call
    FROM (SELECT * FROM events WHERE kind = 'hook_blocked') AS b
    ASOF LEFT JOIN logged_calls AS c
        ON c.log_id = b.log_id AND coalesce(c.agent, '') = coalesce(b.agent, '') AND b.event_id > c.called
)
SELECT
    session_id,
    own_id(session_id, coalesce(arg_min(record_id, event_id), min(seq)::VARCHAR)) AS subject,
    'proven' AS confidence,
    [digest] AS incident,
    counted(count(*), 'time') AS times,
    coalesce(quoted(nullif(min(text), '')), 'no reason') AS feedback,
    min(event_id) AS searched_from,
    max(event_id) AS searched_to,
    [
        cite('blocked', min(event_id), 'the hook refused to let the turn end'),
        cite('blocked again', max(event_id), 'and again, for the last of ' || times || ', with no tool call between')
    ] AS evidence
FROM blocks
GROUP BY session_id, log_id, agent, turn, digest, last_call
HAVING count(*) >= $rounds
