-- Calls that were cancelled only because another call of the same reply failed, by the release that made them.
SELECT
    coalesce(record_version, engine_version) AS engine_version,
    tool,
    count(*) AS cancelled_calls,
    count(DISTINCT session_id) AS sessions
FROM tool_calls
JOIN sessions USING (session_id)
JOIN (SELECT event_id AS called, record_version FROM events) USING (called)
WHERE outcome = 'cancelled'
GROUP BY ALL
ORDER BY cancelled_calls DESC, 1, tool
