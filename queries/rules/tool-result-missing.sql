/*
title = "A tool call did not get its result"
harm = "hidden_effects"
needs = ["tools", "replies"]
summary = "{call} has no real result: {cause}."
expected = "Every tool call ends in a result that says what happened."
why = "The tool may have run, in full or in part, and the model does not know."
remedy = "Check what the call left behind before you continue."
absent = "a result for the call"
gives_way_to = ["control-request-unanswered"]
undecided = "A call at the end of a log may still be running."
recurrence = "This finding covers {count} such calls{during}."
look_alikes = [
    "A call at the end of a log that was copied in mid-turn. That is undecided.",
    "A result that was not written because a compaction began, or although the model went on. That is `info`.",
    "A call that a hook deferred on purpose, or that a subagent's copy of the history shows still running.",
    "A subagent that was started again, and finished. That is `low`.",
    "A host that stops reading the stream after a Stop.",
]
partly_mended.claude-code.release = "2.1.289"
partly_mended.claude-code.how = """a resumed session tells the model that the outcome of a call that was cut off is \
    unknown"""
references."https://github.com/anthropics/claude-code/issues/6836" = ""
references."https://github.com/anthropics/claude-code/issues/84272" = """reports that calls with no result became 16 \
    times as common between 2.1.220 and 2.1.222."""
references."https://github.com/anthropics/claude-code/issues/67239" = ""

[settings]
hung_seconds = 600  # a call with no result counts as hung if a typed message waited this long for it
*/
WITH successes AS (
    SELECT log_id, tool, target, max(called) AS last_success FROM logged_calls WHERE outcome = 'ok' GROUP BY ALL
),
unexplained AS (
    SELECT u.*, started, typed IS NOT NULL AND seconds_between(u.called_at, sequel_at) > $hung_seconds
        -- A damaged record is most likely the result itself.
        AND (damage.event_id < sequel) IS NOT TRUE AS was_waited_for
    FROM _unanswered_calls AS u
    JOIN tool_calls AS c USING (session_id, call_id)
    ASOF LEFT JOIN (SELECT log_id AS log, event_id FROM events WHERE kind = 'unreadable') AS damage
        ON damage.log = u.log_id AND u.called < damage.event_id
    WHERE u.outcome IN ('missing', 'unknown') OR (u.result IS NULL AND CASE
        -- A side question or a compaction runs as a subagent on a copy of the history, taken in mid-call.
        WHEN is_history THEN u.agent IS NULL
        -- Only the history is what the model reads. In any other log, a result elsewhere or a Stop explains the gap.
        ELSE c.result IS NULL AND (u.log_id, coalesce(u.turn, -1)) NOT IN (SELECT (log_id, turn) FROM cancels)
    END)
)
SELECT
    session_id,
    own_id(session_id, call_id) AS subject,
    CASE
        WHEN result IS NOT NULL OR starts_with(sequel_kind, 'process_') THEN 'proven'
        WHEN sequel_kind IN ('compaction', 'reply') OR (sequel_kind = 'turn_started' AND is_history) THEN 'suspected'
        ELSE 'undecided'
    END AS confidence,
    CASE
        WHEN outcome = 'missing' THEN 'hidden_effects'
        WHEN effect = 'ask' OR (confidence = 'suspected' AND was_waited_for IS NOT TRUE) THEN 'harmless'
        ELSE 'unfinished'
    END AS harm,
    effect IN ('read', 'wait') OR changed_nothing IS TRUE AS only_looked,
    [touch(effect, target)] AS touched,
    outcome = 'unknown' OR (effect = 'agent' AND last_success > called) AS made_good,
    -- With no sign of a start, the session may have been closed at a permission prompt.
    outcome IS NULL AND (only_looked OR (started IS NULL AND typed IS NULL)) AS is_slight,
    [call_id] AS about,
    [concat_ws('/', log_id, coalesce(reply_id, call_id)), concat_ws('/', log_id, tool, input_digest, confidence)]
        AS incident,
    call_words(tool, effect, target) AS call,
    if(only_looked, 'It only looked or waited. Ask again if you need its answer.', NULL) AS remedy,
    CASE
        WHEN outcome = 'missing' THEN 'the engine put an internal error in its place'
        WHEN outcome = 'unknown' THEN 'the session ended first, and the model was told that the outcome is unknown'
        WHEN sequel_kind = 'compaction' THEN 'a compaction came first'
        WHEN sequel_kind IN ('turn_started', 'reply') THEN 'the conversation went on without one'
        WHEN sequel_kind = 'process_started' THEN 'the session was taken up again without one'
        ELSE 'the engine''s process ended first'
    END AS cause,
    'The model may have had the result, and only the log may lack it; or the turn was rewound.' AS doubt,
    result IS NULL AND sequel_kind = 'turn_started' AS is_open,
    called AS searched_from,
    coalesce(result, sequel) AS searched_to,
    [cite('called', called, tool_words(tool) || ' was called'), cite('no result', searched_to, cause)] AS evidence
FROM unexplained
LEFT JOIN _subagent_work USING (session_id, call_id)
LEFT JOIN successes USING (log_id, tool, target)
