-- Calls that were cancelled only because another call of the same reply failed.
SELECT engine_version, tool, count(*) AS cancelled_calls, count(DISTINCT session_id) AS sessions
FROM tool_calls
JOIN sessions USING (session_id)
WHERE outcome = 'cancelled'
GROUP BY ALL
ORDER BY cancelled_calls DESC, engine_version, tool
