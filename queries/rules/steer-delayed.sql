/*
title = "A message waited behind a running tool"
harm = "waste"
needs = ["queue", "clock", "tools"]
only_with = ["message_sent", "message_queued"]
summary = "{person} sent {message}, and it waited {wait} behind {call}. {meanwhile}"
headline = "A message waits {wait} behind a running call to {tool}"
expected = "A message meant for now is read within moments, and not when the running tool happens to return."
why = "The model keeps working on what you were trying to correct."
remedy = "Check what was done meanwhile. To be heard at once, press Stop and then send."
out_of = "messages sent during a turn"
blame = "host"
look_alikes = [
    "A message with priority `next` or `later`, which is meant to wait.",
    "A typed message, whose priority a transcript does not record. It waits by design, so a long wait is only `info`.",
    "A message that waited for the model to finish writing, and not for a tool.",
]
partly_mended.claude-code.release = "2.1.289"
partly_mended.claude-code.how = "a message that the host sends with a `uuid` and a human `origin` is read at once"
references."https://github.com/anthropics/claude-code/issues/92827" = ""
references."https://github.com/pingdotgg/t3code/issues/15720" = "reports the same wait for a steer from T3 Code."

[settings]
seconds = 10        # the longest wait for a message with priority `now`
typed_seconds = 60  # the longest wait where the log has no priority
share = 0.5         # how much of the wait the tool must have taken up
*/
SELECT
    session_id,
    coalesce(own_id(session_id, call_id), session_id) || '/' || message_id AS subject,
    subjects(list_append(scopes, own_id(session_id, call_id)), ids) AS other_subjects,
    if(if(priority = 'now', blocked_seconds > $seconds, waited_seconds > $typed_seconds)
        AND blocked_seconds >= waited_seconds * $share, 'proven', 'clear') AS confidence,
    if(priority = 'now', 'waste', 'harmless') AS harm,
    person_words('You') AS person,
    message_words(text) || if(priority = 'now', ' to be read at once', '') AS message,
    duration(waited_seconds) AS wait,
    tool_words(tool) AS tool,
    call_words(tool, effect, target) || if(started IS NULL, ' (running, or waiting for permission)', '') AS call,
    CASE changes
        WHEN 0 THEN 'No edit or command finished meanwhile.'
        WHEN 1 THEN 'Meanwhile ' || latest_change || ' finished.'
        ELSE 'Meanwhile ' || changes || ' edits and commands finished, the last ' || latest_change || '.'
    END AS meanwhile,
    [
        cite('called', called, tool_words(tool) || ' was called'),
        cite('sent', arrived, 'the message was sent'),
        cite('returned', result, tool_words(tool) || ' returned'),
        cite('delivered', delivered, 'the message reached the model, after ' || wait)
    ] AS evidence
FROM message_waits
JOIN _message_names USING (session_id, message_id)
LEFT JOIN tool_calls USING (session_id, call_id)
WHERE coalesce(priority, 'now') = 'now'
