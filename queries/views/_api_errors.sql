-- Each API error that stood in for a reply. Errors of one thread with no reply between them share an `outage`.
WITH steps AS (
    SELECT
        *,
        max(event_id) FILTER (kind = 'reply' AND (text IS NOT NULL OR next_kind = 'tool_called')) OVER so_far
            AS last_reply,
        max(event_id) FILTER (kind = 'api_retry' AND amount = 1) OVER so_far AS first_retry,
        lag(amount) OVER so_far AS previous_amount,
        lag(seq) OVER so_far AS previous_seq
    FROM (
        SELECT *, lead(kind) OVER (PARTITION BY log_id, agent ORDER BY event_id) AS next_kind
        FROM _steps
        WHERE log_id IN (SELECT log_id FROM events WHERE kind = 'api_error')
    )
    WINDOW so_far AS (PARTITION BY log_id, agent ORDER BY event_id)
)
SELECT
    s.session_id, s.log_id, s.agent, s.turn, s.time, s.text, s.previous, s.previous_kind, s.silent_seconds, last_reply,
    s.event_id AS error,
    s.id AS error_id,
    s.status AS cause,
    concat_ws('/', 'outage', s.log_id, s.agent, last_reply) AS outage,
    s.previous_status IS NOT DISTINCT FROM 'last' AS retries_ran_out,
    if(retries_ran_out, previous_amount::BIGINT, NULL) AS retries,
    if(retries > 1, first_retry, NULL) AS first_retry,
    if(retries_ran_out AND previous_seq < s.seq, s.previous, NULL) AS last_retry,
    next.reply AS recovered,
    next.time AS recovered_at,
    if(s.status IN ('server', 'network', 'limit'), 'provider', if(s.status = 'login', 'setup', 'engine')) AS blame,
    CASE s.status
        WHEN 'limit' THEN 'Wait for the limit to reset, raise it, or add credit. Then send the prompt again.'
        WHEN 'login' THEN 'Log in again, and then send the prompt again.'
        WHEN 'server' THEN 'The provider was failing or overloaded. Send the prompt again, or use another model.'
        WHEN 'network' THEN 'Check the connection, any proxy and the provider''s status. Then send the prompt again.'
        WHEN 'request' THEN CASE
            WHEN s.detail = 'too_long' THEN 'The conversation is too long. Compact it, or start a new session.'
            WHEN s.name IS NOT NULL THEN 'A record in the history is refused. Rewind past it, or start a new session.'
            ELSE 'The provider refused the request. Do what the error asks, or try another model.'
        END
        ELSE 'If the error asks for something, do that. Then send the prompt again.'
    END AS remedy
FROM (SELECT * FROM steps WHERE kind = 'api_error') AS s
ASOF LEFT JOIN (SELECT log_id, agent, event_id AS reply, time FROM steps WHERE event_id = last_reply) AS next
    ON next.log_id = s.log_id AND coalesce(next.agent, '') = coalesce(s.agent, '') AND s.event_id < next.reply
