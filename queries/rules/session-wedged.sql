/*
title = "Every prompt fails in the same way"
harm = "unfinished"
needs = ["api_errors"]
only_with = ["api_error:request", "reply:placeholder"]
summary = "{prompts} in a row {failed}.{poison}"
expected = "The engine does not keep sending a history that the API has refused."
why = "Something in the history or the settings is refused on every request, so the session cannot go on."
remedy = "Do what the error asks, rewind to before the first error, or start a new session."
absent = "a real reply from the model between the failures"
look_alikes = [
    "One error that a retry or a later prompt got past.",
    "An outage, a usage limit or a login error, which waiting or logging in mends.",
]
references."https://github.com/anthropics/claude-code/issues/41992" = """reports a session that is stuck on an empty \
    text block."""
references."https://github.com/anthropics/claude-code/issues/34566" = """reports one that is stuck on an image that is \
    too large."""
references."https://github.com/anthropics/claude-code/issues/56064" = "reports one that is stuck on half of an emoji."

[settings]
prompts = 3  # how many must fail in a row
*/
WITH errors AS (
    SELECT e.*, r.reply AS last_reply
    FROM (SELECT * FROM events WHERE kind = 'api_error' AND status = 'request' AND agent IS NULL) AS e
    ASOF LEFT JOIN (SELECT * FROM replies WHERE agent IS NULL) AS r ON r.log_id = e.log_id AND e.event_id > r.reply
),
streaks AS (
    SELECT session_id, log_id, name, list(id) AS about, arg_min(id, event_id) AS id, min(text) AS text,
        count(DISTINCT turn) AS n, min(event_id) AS first, max(event_id) AS last, min(time) AS began_at, last_reply,
        bool_or(detail = 'too_long') AS is_too_long
    FROM errors
    GROUP BY session_id, log_id, last_reply, digest, name
    HAVING n >= $prompts
),
suspects AS (
    SELECT c.log_id, c.name, c.event_id AS suspect, summary.event_id AS compacted
    FROM (FROM events WHERE kind = 'suspect_content') AS c
    ASOF LEFT JOIN (FROM events WHERE kind = 'compaction' AND status IS DISTINCT FROM 'partial') AS summary
        ON summary.log_id = c.log_id AND c.event_id < summary.event_id
)
SELECT
    session_id,
    own_id(session_id, id) AS subject,
    'proven' AS confidence,
    about,
    if(compacted < first, NULL, suspect) AS poisoned,
    true AS on_screen,
    recovered.reply IS NOT NULL AS made_good,
    seconds_between(began_at, recovered.time) AS seconds_lost,
    CASE
        WHEN last_reply IS NULL THEN 'Even the first prompt failed. Do what the error asks, or check the settings.'
        WHEN is_too_long THEN 'The conversation is too long. Compact it, rewind it, or start a new session.'
    END AS remedy,
    counted(n, 'turn') AS prompts,
    'failed with ' || error_words(text) || ', with no reply between' AS failed,
    if(poisoned IS NULL, if(s.name IS NULL, '', ' The log does not show which record is refused.'),
        ' The likely cause is the ' || replace(s.name, '_', ' ') || ' cited first.') AS poison,
    first AS searched_from,
    last AS searched_to,
    [
        cite('poison', poisoned, 'the last record before the errors to hold what they complain of'),
        cite('last reply', last_reply, 'the last real reply'),
        cite('first error', first, 'the request was refused'),
        cite('last error', last, 'and still is, ' || counted(n - 1, 'turn') || ' later')
    ] AS evidence
FROM streaks AS s
ASOF LEFT JOIN (SELECT log_id, reply, time FROM replies WHERE agent IS NULL) AS recovered
    ON recovered.log_id = s.log_id AND s.last < recovered.reply
ASOF LEFT JOIN suspects AS p ON p.log_id = s.log_id AND p.name = s.name AND s.first > p.suspect
UNION ALL BY NAME
SELECT
    session_id,
    own_id(session_id, arg_min(id, event_id)) AS subject,
    'proven' AS confidence,
    true AS on_screen,
    counted(count(*), 'prompt') AS prompts,
    'got nothing but the stock phrase for no answer, which the model copies from its history' AS failed,
    'Start a new session, or rewind to before the first such answer.' AS remedy,
    min(event_id) AS searched_from,
    max(event_id) AS searched_to,
    [
        cite('first non-answer', min(event_id), 'the whole reply was the stock phrase'),
        cite('last non-answer', max(event_id), 'and still is, ' || counted(count(*) - 1, 'prompt') || ' later')
    ] AS evidence
FROM (
    SELECT *, count(*) FILTER (status IS NULL) OVER (PARTITION BY log_id ORDER BY event_id) AS real_replies
    FROM events
    WHERE kind = 'reply' AND agent IS NULL AND log_id IN (SELECT log_id FROM events WHERE status = 'placeholder')
)
SEMI JOIN (SELECT * FROM turns WHERE author = 'person' AND calls = 0) USING (log_id, turn)
WHERE status = 'placeholder'
GROUP BY session_id, log_id, real_replies
HAVING count(*) >= $prompts
