-- How long messages sent during a turn waited before the model read them.
SELECT
    engine,
    coalesce(priority, 'not recorded') AS priority,
    count(*) AS messages,
    round(median(waited_seconds), 1) AS median_seconds,
    round(quantile_cont(waited_seconds, 0.9), 1) AS p90_seconds,
    round(max(waited_seconds), 1) AS longest_seconds
FROM message_waits
JOIN sessions USING (session_id)
GROUP BY ALL
ORDER BY messages DESC, engine, priority
