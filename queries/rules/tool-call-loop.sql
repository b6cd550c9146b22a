/*
title = "The same call was made over and over, with the same result"
harm = "waste"
needs = ["tools", "replies"]
summary = "{call} was called at least {times} in one {span}, {results}{company}."
expected = "A call that keeps giving the same answer is not repeated without end."
why = "Each round is billed, and none makes progress."
remedy = "Stop the turn, and tell the model what it is missing."
absent = "another call or a message between the repeats"
blame = "model"
recurrence = "This finding covers {count} such loops, of this call or of others."
look_alikes = [
    "Polling, with a wait between calls or a result that changes.",
    "Polling with no wait, which goes on until the result changes. That is `low`.",
    "Tests that are run again after each edit.",
    "A tool that is meant to be repeated, such as a key press. One that we do not know, and that succeeds, is `low`.",
]
references = [
    "https://github.com/anthropics/claude-code/issues/15909",
    "https://github.com/anthropics/claude-code/issues/16961",
    "https://github.com/anthropics/claude-code/issues/59318",
]

[settings]
repeats = 10  # how often one call must recur
*/
WITH marked AS (
    SELECT
        log_id, agent, turn, called, called_at, reply_id,
        hash(tool, input_digest, result_digest) AS signature,
        -- Looking three calls back also finds A, B, A, B and A, B, C, A, B, C.
        signature IN (lag(signature) OVER turn, lag(signature, 2) OVER turn, lag(signature, 3) OVER turn) AS recurs,
        effect = 'wait' OR (effect IN ('read', 'run') AND regexp_matches(coalesce(target, ''), '(?i)\bsleep\s'))
            AS waits,
        recurs AND NOT waits AND outcome IN ('ok', 'error', 'denied') AS is_repeat,
        if(signature = lag(signature) OVER turn, lag(called) OVER turn, NULL) AS twin,
        input_digest = lead(input_digest) OVER turn AND signature <> lead(signature) OVER turn AS answer_changes
    FROM logged_calls
    SEMI JOIN (
        SELECT log_id, turn FROM logged_calls GROUP BY log_id, turn, input_digest HAVING count(*) >= $repeats
    ) AS repetitive
        ON repetitive.log_id = logged_calls.log_id AND repetitive.turn IS NOT DISTINCT FROM logged_calls.turn
    WINDOW turn AS (PARTITION BY log_id, agent, turn ORDER BY called)
),
runs AS (
    SELECT *, count(*) FILTER (is_repeat IS NOT TRUE) OVER (PARTITION BY log_id, agent, turn ORDER BY called) AS run
    FROM marked
),
loops AS (
    SELECT log_id, agent, turn, run, count(*) + 1 AS n, min(coalesce(twin, called)) AS first, max(called) AS last,
        count(*) + (arg_min_null(twin, called) IS NOT NULL)::INTEGER AS cited,
        arg_max_null(answer_changes, called) IS TRUE AS was_awaiting_a_change,
        max(called_at) AS last_at,
        count(DISTINCT reply_id) = 1 AS is_one_reply
    FROM runs
    WHERE is_repeat
    GROUP BY log_id, agent, turn, run, signature
    HAVING n >= $repeats
)
SELECT
    session_id,
    own_id(session_id, call_id) AS subject,
    'proven' AS confidence,
    (effect = 'other' OR was_awaiting_a_change) AND outcome = 'ok' AS is_slight,
    [concat_ws('/', tool, input_digest), concat_ws('/', loops.log_id, loops.agent, loops.turn)] AS incident,
    call_words(tool, effect, target) AS call,
    counted(cited, 'time') AS times,
    if(is_one_reply, 'reply', 'stretch') AS span,
    if(outcome = 'ok', 'with the same result each time', concat('and failed each time', ' with ' || quoted(error)))
        AS results,
    seconds_between(called_at, last_at) AS seconds_lost,
    CASE
        WHEN is_one_reply THEN 'The model''s output ran away. Lower its limit on output, or use another model.'
        WHEN effect = 'write' AND outcome = 'ok' THEN 'Each edit succeeded. Check the file for repeated text.'
        WHEN was_awaiting_a_change THEN 'If it was polling, tell the model to wait between its checks.'
    END AS remedy,
    if(count(*) OVER one_loop > 1, ', in rotation with other calls', '') AS company,
    first AS searched_from,
    last AS searched_to,
    [
        cite('called', first, 'the call was made'),
        cite('called again', last, 'the same call, for the last of ' || cited || ' times')
    ] AS evidence
FROM loops
JOIN logged_calls ON called = first
WINDOW one_loop AS (PARTITION BY loops.log_id, loops.agent, loops.turn, run)
QUALIFY first = min(first) OVER one_loop
