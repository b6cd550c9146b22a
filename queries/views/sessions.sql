-- One row for each session, over all of its logs.
WITH activity AS (
    SELECT
        log_id,
        min(time) AS started_at,
        max(time) AS ended_at,
        count(*) AS events,
        count(*) FILTER (kind IN ('message_queued', 'message_delivered') AND name = 'person') AS prompts,
        min(event_id) FILTER (name = 'person' AND starts_with(kind, 'message_') AND text <> '') AS typed,
        min(event_id) FILTER (name = 'command' AND starts_with(kind, 'message_') AND text <> '') AS commanded,
        max(event_id) FILTER (agent IS NULL AND (
            kind IN ('reply', 'tool_called', 'tool_result', 'api_error')
            OR (kind = 'turn_started' AND name IS DISTINCT FROM 'command')
        )) AS last_step,
        max(event_id) FILTER (agent IS NULL AND kind IN ('turn_ended', 'interrupt_noted')) AS last_end,
        max(event_id) FILTER (kind = 'process_exited') AS exited
    FROM events
    GROUP BY log_id
),
accounts AS (
    SELECT
        logs.*, a.started_at, a.ended_at, a.events, a.prompts,
        prompt.text AS prompt,
        -- The log that goes on longest knows best how the session ended.
        if(last_step IS NULL, NULL, {'time': coalesce(step.time, 'epoch'), 'log': -logs.log_id}) AS lateness,
        CASE
            WHEN last_step IN (SELECT last_step FROM _dead_turns) THEN 'cut off'
            WHEN last_end > last_step AND last_end IN (
                SELECT ended FROM _quiet_turns
                WHERE coalesce(author, 'person') = 'person'
                    AND (is_marked_unanswered OR list_contains(shows, 'history'))
            ) THEN 'no reply'
            WHEN last_end > last_step THEN
                CASE ending.status WHEN 'completed' THEN 'finished' WHEN 'failed' THEN 'cut off' ELSE 'stopped' END
            WHEN step.kind = 'reply' AND step.text IS NOT NULL AND NOT list_contains(shows, 'turn_results')
                THEN 'finished'
            WHEN exited > last_step THEN 'cut off'
            ELSE 'still open'
        END AS ending,
        typed IS NULL AS has_only_commands
    FROM logs
    JOIN activity AS a USING (log_id)
    LEFT JOIN events AS prompt ON prompt.event_id = coalesce(typed, commanded)
    LEFT JOIN events AS step ON step.event_id = last_step
    LEFT JOIN events AS ending ON ending.event_id = last_end
)
SELECT
    session_id, -- The engine's id for the session, or `log-…` where the log names none.
    arg_min(engine, log_id) AS engine, -- The program whose engine it is.
    arg_min(version, log_id) AS engine_version, -- The latest version in the richest log.
    arg_min(project, log_id) AS project, -- The working folder.
    arg_min(host, log_id) AS host, -- The program that drove the engine, where known.
    list_sort(list_distinct(flatten(list(shows)))) AS shows, -- What its logs can show between them.
    min(started_at) AS started_at, -- The earliest time in any of its logs.
    max(ended_at) AS ended_at, -- The latest.
    sum(events)::BIGINT AS events, -- How many events it has.
    arg_min(entrypoint, log_id) AS entrypoint, -- How the engine was started, in its own words.
    arg_min(model, log_id) AS model, -- The latest model.
    list_sort(list_distinct(list(format))) AS formats, -- The formats of its logs.
    arg_min(prompt, (has_only_commands, log_id)) AS first_prompt, -- The first thing that a person sent.
    coalesce(arg_max(ending, lateness), 'finished') AS ending, -- `finished`, `no reply`, `stopped`, `cut off`, or
        -- `still open` if the log ends mid-turn.
    -- Where a program does not say how it was started, a conversation shows that somebody read the answers.
    bool_or(coalesce(attended, nullif(entrypoint IS NULL AND prompts > 1 AND NOT list_contains(shows, 'turn_results'),
        false))) FILTER (agent IS NULL) AS attended -- Whether a person was there; NULL if no log shows.
FROM accounts
GROUP BY session_id
