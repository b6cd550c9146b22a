-- The tools that failed most often. Refusals and Stops are not failures.
SELECT
    tool,
    count(*) AS calls,
    count(*) FILTER (outcome = 'error') AS failures,
    round(100 * failures / calls, 1) AS percent,
    mode(left(error, 60)) FILTER (outcome = 'error') AS commonest_error
FROM tool_calls
GROUP BY tool
HAVING failures > 0
ORDER BY failures DESC, tool
LIMIT 25
