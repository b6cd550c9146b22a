-- The tokens of each model request of a session, subagents included, once however many logs show it.
WITH commands AS (
    SELECT log_id, parent AS id, sum(length(coalesce(full_text, text))) AS characters
    FROM events
    WHERE kind = 'tool_called' AND status <> 'wait'
    GROUP BY ALL
),
counted_turns AS (SELECT DISTINCT log_id, turn, agent FROM events WHERE kind = 'turn_ended' AND amount > 0),
requests AS (
    SELECT e.log_id, event_id, time, e.agent, e.turn, id, context_tokens AS input, cached_tokens AS cached,
        amount AS output,
        -- Some logs keep only the count at a reply's start. Text hardly ever has over eight characters to a token.
        if(t.log_id IS NULL, (coalesce(length(coalesce(full_text, text)), 0) + coalesce(characters, 0)) // 8, 0)
            AS least_output
    FROM events AS e
    LEFT JOIN commands USING (log_id, id)
    LEFT JOIN counted_turns AS t ON t.log_id = e.log_id AND t.turn = e.turn AND t.agent IS NOT DISTINCT FROM e.agent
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
        coalesce(try_cast(max(output) AS BIGINT), 0) AS output,
        coalesce(min(least_output), 0) AS least_output
    FROM (FROM requests UNION ALL BY NAME FROM remainders) AS u
    JOIN logs USING (log_id)
    GROUP BY session_id, format, coalesce(id, event_id::VARCHAR)
)
-- Two formats may give one request different ids, so only the format that counts the most is used.
SELECT * EXCLUDE (format, total, least_output, is_possible) REPLACE (if(is_possible, output, 0) AS output),
    output < least_output AS is_undercounted
FROM (
    SELECT *, sum(input::HUGEINT + output) OVER whole AS total,
        sum(output - least_output) OVER whole >= 0 AS is_possible
    FROM uses
    WINDOW whole AS (PARTITION BY session_id, format)
)
QUALIFY rank() OVER (PARTITION BY session_id ORDER BY total DESC, format) = 1
