-- What each subagent did, by the call that launched it. One with no recorded call has no row.
SELECT
    t.session_id,
    t.call_id,
    count(*) FILTER (may_have_run AND c.effect = 'write') AS writes,
    NOT bool_or(may_have_run AND c.effect NOT IN ('read', 'wait', 'ask')) AS changed_nothing,
    list(touch(if(may_have_run, c.effect, 'read'), c.target)) AS touched_by_its_calls,
    arg_max(c.outcome, c.called) = 'denied' AS ended_on_a_refusal
FROM (SELECT session_id, call_id, unnest([task_id, call_id]) AS agent FROM tasks WHERE kind = 'agent') AS t
JOIN (
    SELECT *, (outcome IN ('denied', 'cancelled') OR (effect = 'write' AND outcome = 'error')) IS NOT TRUE
        AS may_have_run
    FROM tool_calls
    WHERE agent IS NOT NULL
) AS c USING (session_id, agent)
GROUP BY ALL
