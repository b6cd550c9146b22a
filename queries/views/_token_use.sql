-- The tokens of each model request of a session, subagents included, once however many logs show it.
WITH requests AS (
    SELECT log_id, event_id, time, agent, turn, id, context_tokens AS input, cached_tokens AS cached, amount AS output
    FROM events
    WHERE kind = 'reply' AND (context_tokens IS NOT NULL OR amount IS NOT NULL)
),
-- A stream counts a reply's output only at its start, and gives the whole with the end of the turn.
remainders AS (
    SELECT log_id, event_id, time, agent, amount - coalesce(counted, 0) AS output
    FROM events
    LEFT JOIN (SELECT log_id, turn, sum(output) AS counted FROM requests GROUP BY ALL) USING (log_id, turn)
    WHERE kind = 'turn_ended' AND amount > coalesce(counted, 0)
),
uses AS (
    SELECT
        session_id,
        format,
        min(event_id) AS event_id,
        min(time) AS time,
        bool_or(u.agent IS NOT NULL) AS is_subagents,
        coalesce(max(input), 0)::BIGINT AS input,
        coalesce(max(cached), 0)::BIGINT AS cached,
        coalesce(try_cast(max(output) AS BIGINT), 0) AS output
    FROM (FROM requests UNION ALL BY NAME FROM remainders) AS u
    JOIN logs USING (log_id)
    GROUP BY session_id, format, coalesce(id, event_id::VARCHAR)
)
-- Two formats may give one request different ids, so only the format that counts the most is used.
SELECT * EXCLUDE (format, total)
FROM (SELECT *, sum(input::HUGEINT + output) OVER (PARTITION BY session_id, format) AS total FROM uses)
QUALIFY rank() OVER (PARTITION BY session_id ORDER BY total DESC, format) = 1
