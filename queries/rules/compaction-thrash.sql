/*
title = "The context was compacted again and again"
harm = "waste"
needs = ["compactions"]
only_with = ["compaction:auto", "compaction:gave_up"]
summary = "{what}."
expected = "A compaction frees enough room for the work to go on."
why = "Each compaction is a large request, and little gets done between them."
remedy = "Find what refills the context, often a large instruction file or tool output, or start a new session."
look_alikes = ["Compactions that were asked for.", "A long session that compacts now and then."]
references = [
    "https://github.com/anthropics/claude-code/issues/24179",
    "https://github.com/anthropics/claude-code/issues/85489",
]

[settings]
compactions = 3  # how many in a row
replies = 3      # with at most this many replies between one and the next
*/
WITH steps AS (
    SELECT *, count(*) FILTER (kind = 'reply') OVER (PARTITION BY log_id, agent ORDER BY event_id) AS replies_so_far
    FROM events
    WHERE (kind = 'reply' OR (kind = 'compaction' AND status IN ('auto', 'gave_up')))
        AND log_id IN (SELECT log_id FROM events WHERE kind = 'compaction' GROUP BY ALL
            HAVING count(*) >= $compactions OR bool_or(status = 'gave_up'))
),
gaps AS (
    SELECT *, replies_so_far - lag(replies_so_far) OVER thread AS replies_between
    FROM steps
    WHERE kind = 'compaction'
    WINDOW thread AS (PARTITION BY log_id, agent ORDER BY event_id)
),
runs AS (
    SELECT *, count(*) FILTER (replies_between > $replies) OVER (PARTITION BY log_id, agent ORDER BY event_id) AS run
    FROM gaps
)
SELECT
    session_id,
    own_id(session_id, coalesce(arg_min(record_id, event_id), min(time)::VARCHAR, min(seq)::VARCHAR)) AS subject,
    'proven' AS confidence,
    true AS on_screen,
    max(replies_between) FILTER (replies_between <= $replies) AS most_replies,
    if(bool_or(status = 'gave_up'), 'The engine gave up compacting, because the context refilled at once',
        'The context was compacted ' || count(*) || ' times, with at most ' || most_replies
            || if(most_replies = 1, ' reply', ' replies') || ' between one and the next') AS what,
    [
        cite('compacted', min(event_id), 'the first of them'),
        cite('compacted again', nullif(max(event_id), min(event_id)), 'the last')
    ] AS evidence
FROM runs
GROUP BY session_id, log_id, agent, run
HAVING count(*) >= $compactions OR bool_or(status = 'gave_up')
