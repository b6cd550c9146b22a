/*
title = "History was lost at a resume or a compaction"
harm = "false_belief"
needs = ["history"]
only_with = ["chain_broken"]
summary = "{break}, {effect}."
expected = "A session that is resumed or compacted has the conversation or a summary of it, or says what it lacks."
why = "The model has forgotten everything before the break, and nobody is told."
remedy = "Tell the model again what it needs from before the break."
absent = "a record or a summary that carries the earlier conversation past the break"
look_alikes = [
    "A missing parent with no effect on the context, which is common.",
    "A compaction, a rewind or a change of model, which all shrink the context.",
]
references = [
    "https://github.com/anthropics/claude-code/issues/24304",
    "https://github.com/anthropics/claude-code/issues/46603",
    "https://github.com/anthropics/claude-code/issues/35024",
]

[settings]
share_kept = 0.7     # the context must fall below this share
pause_seconds = 60   # a pause this long may hide a resume that left no other sign
*/
WITH falls AS (
    SELECT * FROM replies
    WHERE agent IS NULL AND context_tokens > 0
    QUALIFY model = previous_model AND context_tokens < previous_context_tokens * $share_kept
        -- A fall that is undone within three replies was a miscount.
        AND max(context_tokens) OVER (PARTITION BY log_id ORDER BY reply ROWS BETWEEN CURRENT ROW AND 3 FOLLOWING)
            < previous_context_tokens
),
marks AS (
    SELECT
        f.reply,
        max(m.event_id) FILTER (m.kind = 'chain_broken') AS broken,
        max(m.event_id) FILTER (m.kind = 'compaction') AS compacted,
        max(m.event_id) FILTER (m.kind = 'process_started') AS restarted,
        max(m.event_id) FILTER (m.kind = 'turn_started') AS prompted,
        arg_max(coalesce(m.status, 'orphan'), m.event_id) FILTER (m.kind = 'chain_broken') AS sort,
        arg_max(coalesce(m.id, m.seq::VARCHAR), m.event_id) FILTER (m.kind = 'chain_broken') AS record
    FROM falls AS f
    JOIN events AS m ON m.log_id = f.log_id AND m.event_id < f.reply
    WHERE coalesce(m.status, '') NOT IN ('reused', 'summary_is_error') AND (
        m.kind IN ('chain_broken', 'compaction', 'process_started') OR (m.kind = 'turn_started' AND m.turn = f.turn)
    )
    GROUP BY f.reply
),
-- These breaks show in one record, with no need for a fall in the context.
plain_breaks AS (
    SELECT b.*, own_id(b.session_id, coalesce(b.id, b.seq::VARCHAR)) AS subject, r.reply AS next_reply
    FROM (SELECT * FROM events WHERE kind = 'chain_broken' AND status IN ('reused', 'summary_is_error')) AS b
    ASOF LEFT JOIN replies AS r ON r.log_id = b.log_id AND b.event_id < r.reply
)
SELECT
    session_id,
    own_id(session_id, record) AS subject,
    'suspected' AS confidence,
    if(sort = 'stale', 'The session was resumed from an old record', 'A record''s parent is missing') AS break,
    previous_context_tokens AS before,
    context_tokens AS after,
    'and after a pause the context fell from ' || before || ' to ' || after || ' tokens with no compaction' AS effect,
    'The session may have been rewound, or old tool results cleared. Ask the model about something from before.'
        AS doubt,
    broken AS searched_from,
    reply AS searched_to,
    [
        cite('broken', broken, if(sort = 'stale',
            'the engine went on from a record that is several turns old', 'this record''s parent is not in the file')),
        cite('before', previous, 'the model read ' || before || ' tokens'),
        cite('resumed', if(restarted > previous, restarted, NULL), 'the session was resumed'),
        cite('after', reply, 'the model read ' || after || ' tokens')
    ] AS evidence
FROM falls
JOIN marks USING (reply)
WHERE broken > coalesce(compacted, -1) AND coalesce(compacted, -1) < previous
    AND (prompted > previous OR (sort = 'stale' AND broken > previous))
    AND (restarted > previous OR seconds_between(previous_time, time) > $pause_seconds)
QUALIFY row_number() OVER (PARTITION BY broken ORDER BY reply) = 1
UNION ALL BY NAME
SELECT
    session_id,
    subject,
    'suspected' AS confidence,
    ['reused/' || log_id] AS incident,
    'On a resume a record took the number of an earlier one' AS break,
    'so a program that shows the history by those numbers may stop there' AS effect,
    'Read the later turns in the log itself, which still holds them.' AS remedy,
    'Open the session in its app, and see whether the later turns are there.' AS doubt,
    [
        cite('broken', event_id, 'this record repeats a number'),
        cite('after', next_reply, 'the conversation went on')
    ] AS evidence
FROM plain_breaks
WHERE status = 'reused' AND next_reply IS NOT NULL
UNION ALL BY NAME
SELECT
    session_id,
    subject,
    'proven' AS confidence,
    next_reply IS NULL AS is_slight,
    'A compaction failed with ' || error_words(text) AS break,
    'and the engine kept that error as the summary of the conversation' AS effect,
    'Tell the model again what it needs. The earlier turns are still in the log.' AS remedy,
    [
        cite('broken', event_id, 'the summary is the error'),
        cite('after', next_reply, 'the conversation went on from it')
    ] AS evidence
FROM plain_breaks
WHERE status = 'summary_is_error'
