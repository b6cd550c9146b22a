-- The tools that failed in the most sessions. Refusals and Stops are not failures; a test that fails is one.
SELECT
    tool,
    count(*) AS calls,
    count(*) FILTER (outcome = 'error') AS failures,
    round(100 * failures / calls, 1) AS percent,
    mode(left(error, 60)) FILTER (outcome = 'error') AS commonest_error,
    count(DISTINCT session_id) FILTER (outcome = 'error') AS sessions_affected
FROM tool_calls
GROUP BY tool
HAVING failures > 0
ORDER BY sessions_affected DESC, failures DESC, tool
LIMIT 25
