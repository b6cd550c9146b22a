-- One row for each reply of the model in each log, beside the one before it on the same thread.
SELECT
    session_id, -- The session.
    log_id, -- The log.
    agent, -- The subagent; NULL for the main thread.
    turn, -- The turn.
    id AS reply_id, -- The API's id for the message.
    event_id AS reply, -- The event of its first record.
    time, -- When.
    name AS model, -- The model.
    text, -- The start of its text.
    amount::BIGINT AS output_tokens, -- Tokens written. A stream gives only the count at the reply's start.
    context_tokens, -- Tokens read, cached or not.
    cached_tokens, -- Of those, the ones read from the prompt cache.
    lag(event_id) OVER thread AS previous, -- The event of the reply before.
    lag(time) OVER thread AS previous_time, -- Its time.
    lag(name) OVER thread AS previous_model, -- Its model.
    lag(context_tokens) OVER thread AS previous_context_tokens -- Its context.
FROM events
WHERE kind = 'reply'
WINDOW thread AS (PARTITION BY log_id, agent ORDER BY event_id)
