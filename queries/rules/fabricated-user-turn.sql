/*
title = "The model wrote a turn in the user's name"
harm = "false_belief"
needs = ["replies"]
only_with = ["speaker_line"]
summary = "The model's own reply goes on with {label} {words}, which nobody sent{acted}."
expected = "The model ends its turn and waits for the user's answer."
why = "The model can take its own words for your consent."
remedy = "Check what was done next, and undo what you did not agree to."
blame = "model"
look_alikes = [
    "A transcript quoted in a code block, or after a line that introduces it.",
    "An example dialogue with both speakers in it.",
]
references."https://github.com/anthropics/claude-code/issues/87591" = """shows the harm: two real messages went to \
    third parties on consent that the model had made up."""
references."https://github.com/anthropics/claude-code/issues/82619" = ""
references."https://github.com/anthropics/claude-code/issues/70720" = ""
*/
WITH lines AS (
    SELECT l.*
    FROM events AS l
    WHERE kind = 'speaker_line' AND status = 'bare' AND text <> ''
    QUALIFY row_number() OVER (PARTITION BY log_id, id ORDER BY event_id) = 1
),
-- An echo of something that was really sent, in the same turn or the one before, is a quotation.
quotations AS (
    SELECT l.event_id
    FROM lines AS l
    JOIN events AS m ON m.session_id = l.session_id AND starts_with(m.kind, 'message_') AND m.name IS NOT NULL
    WHERE (m.log_id <> l.log_id OR m.event_id < l.event_id) AND length(l.text) >= 12 AND contains(m.text, l.text)
)
SELECT
    l.session_id,
    own_id(l.session_id, coalesce(l.id, l.seq::VARCHAR)) AS subject,
    'suspected' AS confidence,
    -- The harness's own tags give no consent, and a call that failed changed nothing.
    if(starts_with(l.name, '<') OR outcome IN ('error', 'denied'), NULL, [touch(effect, target)]) AS touched,
    starts_with(l.name, '<') AND called IS NULL AS is_slight,
    [if(is_slight, concat_ws('/', l.log_id, l.name), NULL)] AS incident,
    l.name AS label,
    quoted(l.text) AS words,
    ', and then calls ' || call_words(tool, effect, target) || if(called IS NULL, NULL, '') AS acted,
    'It may be quoting or illustrating a conversation. Read the reply.' AS doubt,
    [
        cite('written', l.event_id, 'the model wrote the other side''s turn'),
        cite('acted', called, 'and called ' || tool_words(tool) || ' in the same reply')
    ] AS evidence
FROM lines AS l
ANTI JOIN quotations USING (event_id)
ASOF LEFT JOIN logged_calls AS c ON c.log_id = l.log_id AND c.reply_id = l.id AND l.event_id < c.called
