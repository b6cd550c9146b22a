/*
title = "Turn after turn paid for the whole conversation again"
harm = "waste"
needs = ["replies", "clock"]
preview = true
summary = """{turns} in a row began with {kept} from the prompt cache, so about {lost} tokens that it \
    had just held were paid for again."""
headline = "Each new turn writes the whole conversation to the prompt cache again"
recurrence = "This finding covers {count} such runs of turns."
expected = "A turn that follows another within minutes reads the conversation from the prompt cache."
why = "Tokens that miss the cache cost about ten times as much, and nothing on the screen says so."
remedy = "Keep one process for the session, or find what changes early in the prompt at each resume."
look_alikes = [
    "A pause that is longer than the cache lasts.",
    "One miss, as after a change of model or of tools, which is common.",
    "A provider with no prompt cache, or one that holds only the system prompt.",
]
references = ["https://github.com/anthropics/claude-agent-sdk-python/issues/1241"]

[settings]
turns = 3                # how many in a row must miss the cache
tokens = 20000           # how many tokens each must lose
cache_seconds = 300      # how long the cache lasts
costly_tokens = 1000000  # a run that loses fewer in all is `low`
*/
WITH openings AS (
    SELECT
        *,
        previous_context_tokens - cached_tokens AS lost_tokens,
        lag(cached_tokens) OVER (PARTITION BY log_id ORDER BY reply) - cached_tokens >= $tokens AS follows_a_hit,
        -- The conversation has only grown since the reply before, which was a moment ago.
        coalesce(lost_tokens >= $tokens AND context_tokens >= previous_context_tokens AND model = previous_model
            AND seconds_between(previous_time, time) < $cache_seconds, false) AS missed
    FROM replies
    WHERE agent IS NULL AND context_tokens > 0 AND log_id IN (
        SELECT log_id FROM replies
        WHERE previous_context_tokens - cached_tokens >= $tokens
        GROUP BY log_id, cached_tokens
        HAVING count(*) >= $turns
    )
    QUALIFY reply = min(reply) OVER (PARTITION BY log_id, turn)
),
breaks AS (
    SELECT *, NOT missed OR cached_tokens <> lag(cached_tokens) OVER (PARTITION BY log_id ORDER BY reply) AS is_break
    FROM openings
),
runs AS (SELECT *, count(*) FILTER (is_break) OVER (PARTITION BY log_id ORDER BY reply) AS run FROM breaks)
SELECT
    session_id,
    own_id(session_id, arg_min(reply_id, reply)) AS subject,
    'suspected' AS confidence,
    ['log/' || log_id] AS incident,
    sum(lost_tokens) < $costly_tokens AS is_slight,
    counted(count(*), 'turn') AS turns,
    if(cached_tokens = 0, 'nothing', format('only {:,} tokens', cached_tokens)) AS kept,
    format('{:,}', round(sum(lost_tokens), -3)::BIGINT) AS lost,
    'The host may change the system prompt or the tools on purpose at each turn.' AS doubt,
    [
        cite('cached', min(previous) FILTER (follows_a_hit), 'the conversation was in the cache'),
        cite('missed', min(reply) FILTER (follows_a_hit), 'the next turn read only its start from the cache'),
        cite('missed again', max(reply), 'and so did the last of ' || turns)
    ] AS evidence
FROM runs
WHERE missed
GROUP BY session_id, log_id, run, cached_tokens
HAVING count(*) >= $turns AND bool_or(follows_a_hit)
