-- Sessions in which a context that had been read under a minute before was not served from the prompt cache.
SELECT
    session_id,
    engine_version,
    count(*) AS rewrites,
    sum(context_tokens - cached_tokens)::BIGINT AS tokens_not_cached
FROM replies
JOIN logs USING (session_id, log_id)
JOIN sessions USING (session_id)
WHERE is_primary AND replies.agent IS NULL AND replies.model = previous_model
    AND seconds_between(previous_time, time) < 60
    AND context_tokens >= previous_context_tokens AND previous_context_tokens > 20000
    AND cached_tokens < previous_context_tokens / 2
GROUP BY ALL
ORDER BY tokens_not_cached DESC, session_id
LIMIT 25
