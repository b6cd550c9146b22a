-- The tools that took the most time. A call's time can include a wait for permission.
SELECT
    tool,
    count(*) AS calls,
    round(sum(seconds)) AS total_seconds,
    round(median(seconds), 1) AS median_seconds,
    round(quantile_cont(seconds, 0.95), 1) AS p95_seconds,
    round(max(seconds), 1) AS longest_seconds
FROM tool_calls
WHERE seconds >= 0 AND effect <> 'ask'
GROUP BY tool
ORDER BY total_seconds DESC, tool
LIMIT 25
