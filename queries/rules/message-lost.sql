/*
title = "A message did not reach the model"
harm = "dropped"
needs = ["queue"]
only_with = ["message_sent", "message_queued"]
summary = "{person} sent {message} and {outcome}."
headline = "A message{sent_while} {goes_missing}"
expected = "A message that was accepted is either read by the model, or handed back as undelivered."
why = "The instruction looks sent, and the model carries on without it. Often it was a correction."
remedy = "Send it again. To be safe, let a running tool finish before you press Stop or close the session."
absent = "a delivery of the message, as a prompt or into a running turn, or a request to take it back"
out_of = "messages"
blame = "host"
undecided = "Some messages still wait in a durable inbox, or the log does not follow them to the end."
look_alikes = [
    "A message that was folded into the running turn, which the queue records as a removal.",
    "A message that was taken back to be edited, or withdrawn at the host's request.",
    """A note that the engine queued for itself, or a scheduled prompt. Text that looks machine-made is not \
        taken for a person's.""",
    "A message that a busy engine queued again and again. It is one message.",
    "A log that was copied while the message was still waiting. That is only suspected.",
]
references."https://github.com/anthropics/claude-code/issues/86614" = """reports a message that is dequeued and \
    dropped while a tool runs, on 2.1.219 and 2.1.227."""
references."https://github.com/anthropics/claude-code/issues/85603" = """reports a message that is lost at the end of \
    a turn."""
references."https://github.com/anthropics/claude-code/issues/76330" = ""
references."https://github.com/openai/codex/issues/41060" = ""
*/
SELECT
    m.session_id,
    coalesce(own_id(m.session_id, behind), m.session_id) || '/' || message_id AS subject,
    subjects(scopes, ids) AS other_subjects,
    CASE
        WHEN fate = 'waiting' THEN 'undecided'
        WHEN fate = 'delivered' OR fate_detail = 'requested' THEN 'clear'
        WHEN is_surely_lost THEN 'proven'
        ELSE 'suspected'
    END AS confidence,
    -- A message in mid-turn looks delivered. One to an idle engine plainly gets no answer.
    NOT during_turn AND behind IS NULL AND list_contains(logs.shows, 'history') AS left_the_engine_idle,
    if(left_the_engine_idle, 'waste', 'dropped') AS harm,
    left_the_engine_idle AND fate_detail = 'unexplained' AS on_screen,
    retyped.last_at > arrived_at OR (length(m.text) > 3 AND contains(next_text, m.text)) AS made_good,
    -- Most logs that end with a message in the queue were copied in mid-turn.
    (fate_detail = 'log_ends' AND closed.log_id IS NULL)
        -- The record of its delivery may be among those that the log lacks.
        OR (NOT is_surely_lost AND gap.event_id < settled) AS is_slight,
    CASE
        WHEN made_good THEN 'Nothing is left to do: the same words were delivered later.'
        WHEN behind IS NULL THEN 'Send it again.'
    END AS remedy,
    person_words('You') AS person,
    message_words(m.text) AS message,
    concat(
        if(is_surely_lost, 'the model never saw it', 'nothing shows that the model saw it'),
        if(made_good, ', until ' || person_words('you') || ' sent the same words again', '')
    ) AS outcome,
    if(is_surely_lost, 'never reaches the model', 'seems not to reach the model') AS goes_missing,
    m.text AS quote,
    [message_id] AS about,
    coalesce(' while ' || tool_words(c.tool) || ' was running', '') AS busy,
    ' sent' || nullif(busy, '') AS sent_while,
    CASE
        WHEN m.pairing = 'guess' AND fate = 'stranded'
            THEN 'A record that was paired with another message may have been this one''s. Ask the model.'
        WHEN fate_detail = 'unexplained'
            THEN 'It was withdrawn, and the log does not say by whom: it may have been taken back on purpose.'
        WHEN fate_detail = 'log_ends'
            THEN 'The log may be cut short. Scan it again before you resend, if the session is still running.'
        WHEN fate_detail <> 'gone' OR m.authorship = 'guess'
            THEN 'It may have been read without a record. Ask the model, or scan the transcript or a capture too.'
    END AS doubt,
    fate_detail IN ('overtaken', 'log_ends') AS is_open,
    arrived AS searched_from,
    settled AS searched_to,
    [
        cite('sent', sent, CASE
            WHEN queued IS NULL AND m.text IS NULL THEN 'a message seems to have been sent at some time before this'
            WHEN queued IS NULL THEN 'the message was sent' || busy
            WHEN sending.pairing IN ('time', 'guess') THEN 'the message was sent (joined to the queue by time alone)'
            ELSE 'the message was sent'
        END),
        cite('queued', if(arrived = sent, queued, coalesce(arrived, queued)), 'it was queued' || busy),
        cite('interrupted', if(fate <> 'delivered' AND c.outcome <> 'ok' AND c.result_at <= settled_at, c.result, NULL),
            tool_words(c.tool) || ' was cut short, and the queue was not read'),
        cite(CASE WHEN is_surely_lost THEN 'never delivered' WHEN fate = 'stranded' THEN 'no delivery' ELSE fate END,
            settled,
            coalesce(fate_note, 'it was ' || fate || if(fate = 'withdrawn', ' from the queue, undelivered', '')))
    ] AS evidence
FROM messages AS m
LEFT JOIN _message_names USING (session_id, message_id)
JOIN events AS a ON a.event_id = coalesce(arrived, queued, sent, settled)
JOIN logs ON logs.log_id = a.log_id
LEFT JOIN events AS sending ON sending.event_id = sent
LEFT JOIN (SELECT DISTINCT log_id FROM events WHERE kind = 'process_closed') AS closed ON closed.log_id = a.log_id
LEFT JOIN tool_calls AS c ON c.session_id = m.session_id AND c.call_id = behind
LEFT JOIN (
    SELECT session_id, digest, max(settled_at) AS last_at FROM messages WHERE fate = 'delivered' GROUP BY ALL
) AS retyped ON retyped.session_id = m.session_id AND retyped.digest = m.digest
ASOF LEFT JOIN (SELECT log_id, event_id FROM events WHERE kind IN ('chain_broken', 'unreadable')) AS gap
    ON gap.log_id = a.log_id AND a.event_id < gap.event_id
ASOF LEFT JOIN (
    SELECT session_id AS next_in, arrived_at AS next_at, text AS next_text
    FROM messages
    WHERE fate = 'delivered' AND author = 'person'
) ON next_in = m.session_id AND m.arrived_at < next_at
WHERE author = 'person'
