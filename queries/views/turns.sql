-- One row for each turn in each log. A session with a transcript and a capture has each turn twice.
WITH spans AS (
    SELECT
        session_id,
        log_id,
        turn,
        min(event_id) FILTER (kind = 'turn_started') AS started,
        min(event_id) FILTER (kind = 'turn_ended') AS ended,
        min(event_id) FILTER (kind = 'reply') AS first_reply,
        max(event_id) FILTER (kind IN ('reply', 'tool_called', 'tool_result', 'api_error')) AS last_activity,
        min(event_id) FILTER (kind IN ('process_signalled', 'process_closed')) AS shut_down,
        count(*) FILTER (kind = 'reply') AS replies,
        count(*) FILTER (kind = 'tool_called') AS calls,
        sum(amount) FILTER (kind = 'reply') AS reply_tokens,
        sum(context_tokens) AS input_tokens
    FROM events
    WHERE turn IS NOT NULL
    GROUP BY ALL
)
SELECT
    spans.session_id, -- The session.
    spans.log_id, -- The log.
    spans.turn, -- Its number in that log, from 1.
    s.id AS turn_id, -- The id of the record that began it.
    s.name AS author, -- Who began it, where the log says: `person`, `command`, `task` or `system`.
    started, -- The event that began it.
    s.time AS started_at, -- When.
    ended, -- The event that ended it, if any did.
    e.time AS ended_at, -- When.
    e.status AS outcome, -- `completed`, `aborted` or `failed`; NULL if its end is not recorded.
    first_reply, -- The model's first reply.
    last_activity, -- The last reply, call, result or error.
    shut_down, -- The first signal, or closing of the engine's input, while it ran.
    replies, -- How many replies the model gave.
    calls, -- How many tools it called.
    input_tokens::BIGINT AS input_tokens, -- Tokens read, cached or not.
    coalesce(e.amount, reply_tokens)::BIGINT AS output_tokens -- Tokens written.
FROM spans
JOIN events AS s ON s.event_id = started
LEFT JOIN events AS e ON e.event_id = ended
