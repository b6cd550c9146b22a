-- One row for each message to the model, with its one fate. A recorded delivery in any log outweighs everything else.
WITH steps AS (
    SELECT
        *,
        kind IN ('message_sent', 'message_queued') AS is_arrival,
        list_position(['stated', 'form', 'guess'], authorship) AS doubt,
        list_position(
            ['recorded', 'as_text', 'requested', 'gone', 'assumed', 'unexplained', 'doubtful', 'overtaken', 'log_ends'],
            status
        ) AS weight
    FROM events
    WHERE starts_with(kind, 'message_')
),
gathered AS (
    SELECT
        session_id,
        id AS message_id,
        -- The surest knowledge of the author counts, and between equals the one that accuses nobody.
        coalesce(arg_min(name, 2 * doubt + (name = 'person')::INT), 'person') AS author,
        arg_min(authorship, doubt) AS authorship,
        arg_max(status, event_id) FILTER (is_arrival) AS priority,
        arg_max(time, event_id) FILTER (is_arrival AND status IS NOT NULL) AS priority_at,
        arg_min(text, event_id) FILTER (name IS NOT NULL) AS text,
        arg_min(digest, event_id) AS digest,
        min(event_id) FILTER (kind = 'message_sent') AS sent,
        min(event_id) FILTER (kind = 'message_queued') AS queued,
        min(time) FILTER (is_arrival) AS arrived_at,
        arg_min(parent, event_id) FILTER (is_arrival) AS behind,
        bool_or(is_arrival AND turn IS NOT NULL) AS during_turn,
        bool_or(is_arrival AND pairing IS NOT DISTINCT FROM 'guess') AS was_joined_by_guess,
        list({'log': log_id, 'event': event_id} ORDER BY event_id) FILTER (is_arrival) AS arrivals,
        arg_min(event_id, (weight::BIGINT << 56) + event_id) FILTER (NOT is_arrival) AS settled
    FROM steps
    GROUP BY session_id, id
)
SELECT
    m.session_id, -- The session.
    message_id, -- An id within the session.
    author, -- `person`, `command` (a slash command), `task` (a notification) or `system`.
    priority, -- `now`, `next` or `later`; NULL where it is not recorded.
    m.text, -- Its text, up to 20,000 characters; NULL where no log has it.
    m.digest, -- Equal for equal texts.
    sent, -- The event of the host sending it.
    queued, -- The event of the engine queueing it.
    list_filter(arrivals, lambda a: a.log = s.log_id)[1].event AS arrived, -- Its first event in the log of `settled`.
    arrived_at, -- When it was sent or queued; NULL if only its delivery is recorded.
    during_turn, -- Whether a turn was under way.
    behind, -- The tool call that was open.
    coalesce(s.kind[9:], 'waiting') AS fate, -- `delivered`, `withdrawn`, `stranded` or `waiting`.
    s.status AS fate_detail, -- The `status` of the event that settled it.
    if(s.kind = 'message_stranded', s.text, NULL) AS fate_note, -- What happened to a stranded message.
    settled, -- The event that settled its fate.
    s.time AS settled_at, -- When.
    seconds_between(arrived_at, s.time) AS waited_seconds, -- From its arrival until then.
    priority_at, -- When it was given its priority, which can be changed while it waits.
    m.authorship, -- How its author is known.
    s.pairing, -- Why `settled` is taken to be about this message. For a stranded one: NULL, or `guess` if
        -- another pairing would deliver it.
    coalesce(s.status = 'gone' AND s.pairing IS NULL AND m.authorship <> 'guess' AND NOT was_joined_by_guess
        AND coalesce(damage.event_id < arrived, true), false
    ) AS is_surely_lost -- Whether the records allow no other reading than that it never reached the model.
FROM gathered AS m
LEFT JOIN events AS s ON s.event_id = settled
ASOF LEFT JOIN (SELECT log_id, event_id FROM events WHERE kind = 'unreadable') AS damage
    ON damage.log_id = s.log_id AND settled >= damage.event_id
