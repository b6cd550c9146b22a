/*
title = "A tool call never got its result"
severity = "medium"
needs = ["tools", "replies"]
summary = "{call} has no real result: {cause}."
expected = "Every tool call ends in a result that says what happened."
why = "The tool may have run, in full or in part, and the model does not know."
remedy = "Check what the call left behind before you continue."
absent = "a result for the call"
gives_way_to = ["control-request-unanswered"]
undecided = "A call at the end of a log may still be running."
look_alikes = [
    "A call at the end of a log that was copied in mid-turn. That is undecided.",
    "A result that was not written because a compaction began. That is `info`.",
    "A host that stops reading the stream after a Stop.",
]
references = ["https://github.com/anthropics/claude-code/issues/6836", "https://github.com/anthropics/claude-code/issues/84272", "https://github.com/anthropics/claude-code/issues/67239"]
*/
WITH open_calls AS (
    SELECT c.*, list_contains(logs.shows, 'history') AS is_history
    FROM logged_calls AS c
    JOIN logs USING (log_id)
    WHERE (c.result IS NULL OR c.outcome IN ('missing', 'unknown')) AND c.agent IS NOT DISTINCT FROM logs.agent
        AND list_contains(logs.shows, 'replies')
),
-- Only the history is what the model reads. In any other log, a result elsewhere or a Stop explains the gap.
unexplained AS (
    SELECT * FROM open_calls
    WHERE is_history OR (
        (session_id, call_id) NOT IN (SELECT (session_id, call_id) FROM tool_calls WHERE result IS NOT NULL)
        AND (log_id, coalesce(turn, -1)) NOT IN (SELECT (log_id, turn) FROM cancels)
    )
),
sequels AS (
    SELECT log_id, event_id, kind FROM events
    WHERE kind IN ('process_started', 'process_exited', 'turn_started', 'compaction')
)
SELECT
    session_id,
    own_id(session_id, call_id) AS subject,
    CASE
        WHEN result IS NOT NULL OR starts_with(kind, 'process_') THEN 'proven'
        WHEN kind = 'compaction' OR (kind = 'turn_started' AND is_history) THEN 'suspected'
        ELSE 'undecided'
    END AS confidence,
    CASE
        WHEN outcome = 'missing' THEN 'high'
        WHEN confidence = 'suspected' THEN 'info'
        WHEN outcome = 'unknown' OR effect IN ('read', 'wait', 'ask') THEN 'low'
        ELSE 'medium'
    END AS severity,
    list(call_id) OVER batch AS about,
    concat_ws(' ', tool, quoted(target)) || if(len(about) > 1, ' (and ' || counted(len(about) - 1, 'other call') || ')', '')
        AS call,
    CASE
        WHEN outcome = 'missing' THEN 'the engine put an internal error in its place'
        WHEN outcome = 'unknown' THEN 'the session ended first, and the model was told that the outcome is unknown'
        WHEN kind = 'compaction' THEN 'a compaction came first'
        WHEN kind = 'turn_started' THEN 'the conversation went on without one'
        ELSE 'the engine''s process ended first'
    END AS cause,
    'The model may have had the result, and only the log may lack it; or the turn was rewound.' AS doubt,
    result IS NULL AND kind = 'turn_started' AS is_open,
    called AS searched_from,
    coalesce(result, event_id) AS searched_to,
    [cite('called', called, tool || ' was called'), cite('no result', searched_to, cause)] AS evidence
FROM unexplained AS c
ASOF LEFT JOIN sequels AS s ON s.log_id = c.log_id AND c.called < s.event_id
WINDOW batch AS (PARTITION BY c.log_id, coalesce(reply_id, call_id))
QUALIFY called = min(called) OVER batch
