/*
title = "A Stop was acknowledged, and the turn ran anyway"
harm = "dropped"
needs = ["interrupt_receipts"]
only_with = ["interrupt_acknowledged"]
summary = "A Stop was acknowledged just before turn {turn} began, and the turn ran in full{cost}."
headline = "An interrupt sent just before turn {turn} begins is acknowledged, and the turn runs in full"
expected = "A Stop that follows a prompt cancels that prompt's turn, or its answer says that it did nothing."
why = "The turn that you tried to cancel runs its tools and is billed."
remedy = "In the host, send the Stop again when the turn begins."
absent = "any sign that the turn was interrupted"
out_of = "early Stops"
last_good = { claude-code = "2.1.209" }
first_bad = { claude-code = "2.1.210" }
look_alikes = [
    "A Stop while idle, followed by a new prompt. In output alone the two look the same, so that is only suspected.",
    "A message queued during an earlier turn, which survives a Stop by contract.",
]
partly_mended.claude-code.release = "2.1.289"
partly_mended.claude-code.how = """a Stop just before a session's first turn works. One before a later turn is still \
    ignored"""
references."https://github.com/anthropics/claude-agent-sdk-typescript/issues/429" = """reports the same race while the \
    engine starts, on 2.1.241."""
references."https://github.com/meawoppl/rust-code-agent-sdks/issues/218" = """is another host's report of an interrupt \
    that does nothing."""
*/
WITH early AS (
    SELECT i.*, t.* EXCLUDE (session_id, log_id, turn), t.turn AS next_turn
    FROM (SELECT * FROM interrupts WHERE turn IS NULL AND accepted) AS i
    ASOF JOIN turns AS t ON t.log_id = i.log_id AND i.acknowledged < t.started
    WHERE t.author IS DISTINCT FROM 'task'
        -- A turn that a second Stop ended says nothing about the first.
        AND NOT (t.outcome IS NOT DISTINCT FROM 'aborted'
            AND (t.log_id, t.turn) IN (SELECT (log_id, turn) FROM interrupts WHERE turn IS NOT NULL))
),
-- The first prompt of each turn, if it arrived while the engine was idle.
prompts AS (
    SELECT a.log_id, d.turn AS next_turn, min(a.event_id) AS prompt
    FROM events AS a
    JOIN events AS d ON d.log_id = a.log_id AND d.id = a.id AND d.kind = 'message_delivered'
    WHERE a.kind IN ('message_sent', 'message_queued')
    GROUP BY a.log_id, d.turn
    HAVING arg_min(a.turn IS NULL, a.event_id)
),
-- A side record shows none of the model's work, so that is taken from the same turn in the transcript.
work AS (
    SELECT s.log_id, s.turn AS next_turn, t.turn AS number, t.first_reply AS reply, t.input_tokens AS tokens_in,
        t.output_tokens AS tokens_out
    FROM turns AS s
    JOIN turns AS t USING (session_id, turn_id)
    WHERE s.replies = 0 AND t.replies > 0
    QUALIFY t.log_id = min(t.log_id) OVER (PARTITION BY s.log_id, s.turn)
),
restarts AS (SELECT log_id, event_id FROM events WHERE kind = 'process_started')
SELECT
    session_id,
    session_id || '/' || turn_id AS subject,
    CASE
        WHEN outcome = 'aborted' THEN 'clear'
        WHEN outcome IS DISTINCT FROM 'completed' OR coalesce(first_reply, reply) IS NULL THEN 'undecided'
        ELSE if(prompt IS NULL, 'suspected', 'proven')
    END AS confidence,
    coalesce(number, next_turn) AS turn,
    ', costing ' || concat_ws(' and ', coalesce(input_tokens, tokens_in) || ' input',
        coalesce(output_tokens, tokens_out) || ' output') || ' tokens' AS cost,
    'The Stop may have come while idle, before the prompt. Only a two-way capture shows which was first.' AS doubt,
    acknowledged AS searched_from,
    ended AS searched_to,
    [
        cite('prompt', prompt, 'the prompt was sent'),
        cite('stop', nullif(requested, acknowledged), 'Stop was sent'),
        cite('acknowledged', acknowledged,
            if(reply IS NULL, 'the engine answered: success', 'the engine took it, with no turn under way')),
        cite('turn started', started, 'the turn began'),
        cite('replied', reply, 'the model replied'),
        if(outcome = 'aborted',
            cite('cancelled', ended, 'it was cancelled at once'), cite('ran in full', ended, 'it ran to the end'))
    ] AS evidence
FROM early
LEFT JOIN prompts USING (log_id, next_turn)
LEFT JOIN work USING (log_id, next_turn)
ASOF LEFT JOIN restarts AS r ON r.log_id = early.log_id AND acknowledged < r.event_id
WHERE (prompt < coalesce(requested, acknowledged) OR (requested IS NULL AND prompt IS NULL))
    AND (r.event_id IS NULL OR r.event_id > started)
    AND (prompt IS NOT NULL OR outcome = 'completed')
QUALIFY row_number() OVER (PARTITION BY early.log_id, next_turn ORDER BY acknowledged) = 1
