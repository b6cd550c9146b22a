/*
title = "The model was told that the user refused, and nobody did"
harm = "waste"
needs = ["tools", "rejections"]
only_with = ["tool_result:denied"]
preview = true
summary = "{call} came back as the user's refusal, though nobody was asked and nothing was stopped."
headline = "Tool calls are cancelled in the user's name, with no prompt and no Stop"
expected = "A call that the harness cancels is reported as the harness's doing."
why = "Unattended work halts, and the model believes that you objected."
remedy = "Tell the model that you refused nothing, and to go on."
absent = "a refusal or a Stop that would have cancelled the call"
recurrence = "{count} calls came back that way."
look_alikes = [
    "The other calls of a reply in which one really was refused. They get the same words, and the turn ends.",
]
references = [
    "https://github.com/anthropics/claude-code/issues/88203",
    "https://github.com/anthropics/claude-code/issues/23350",
]
*/
WITH cancelled AS (
    SELECT c.*, r.reply AS next_reply
    FROM logged_calls AS c
    JOIN events AS e ON e.event_id = c.result AND e.name = 'blames_user'
    -- A real refusal or Stop ends the turn, so the model would not have been asked again.
    ASOF JOIN replies AS r ON r.log_id = c.log_id AND r.turn = c.turn AND c.result < r.reply
    WHERE r.agent IS NOT DISTINCT FROM c.agent
)
SELECT
    session_id,
    own_id(session_id, call_id) AS subject,
    'suspected' AS confidence,
    [concat_ws('/', log_id, agent, turn)] AS incident,
    call_words(tool, effect, target) AS call,
    'A log cannot show a key press. Check that you did not press Stop at that moment.' AS doubt,
    called AS searched_from,
    next_reply AS searched_to,
    [
        cite('called', called, tool_words(tool) || ' was called'),
        cite('refused', result, 'the model was told that the user does not want it'),
        cite('went on', next_reply, 'the turn went on, which a refusal or a Stop would have ended')
    ] AS evidence
FROM cancelled
ANTI JOIN (SELECT * FROM logged_calls WHERE outcome = 'rejected') USING (session_id, reply_id)
ANTI JOIN cancels USING (log_id, turn)
