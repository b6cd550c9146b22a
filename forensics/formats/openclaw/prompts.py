"""Who wrote a prompt of OpenClaw's, and what they wrote.

Its scheduler, its heartbeat and its other machinery all write as the user. A person's words come wrapped:

    System: [time] an event that was waiting, or a plugin's note
    Sender (untrusted metadata): and a block of JSON
    [channel, sender and time] the person's words
    [message_id: …]
"""

import re

FALLBACK_PROMPT = "Continue where you left off. The previous model attempt failed"
OWN_PROMPTS = (
    *("GatewayRestart:", FALLBACK_PROMPT),
    *("[cron:", "Read HEARTBEAT.md", "[OpenClaw heartbeat poll]", "[Subagent Context]", "Pre-compaction memory flush"),
    *("A new session was started via /new", "A scheduled reminder has been triggered"),
    *("An async command you ran earlier has completed", "[System Message]", "OpenClaw runtime context (internal)"),
    *('A subagent task "', 'A background task "', 'A cron job "', "[Queued announce messages"),
    *("Agent-to-agent announce step", "You are running a boot check", "An async command the user already approved"),
)
CLOCK_LINE = "Current time: "
"""It adds such a line to a heartbeat and to a scheduled prompt, whose words the owner can change."""

_EVENTS = r"(?:System[^\n:]{0,20}: [^\n]*\n+)"
_OWN_PROMPT = re.compile(rf"{_EVENTS}*(?:\[[^\]\n]*\] )?(?:{'|'.join(map(re.escape, OWN_PROMPTS))})")
_METADATA = r"[^\n]{1,60} \(untrusted[^\n)]{0,60}\):\n```json\n"
_FIRST_METADATA = re.compile(f"^{_METADATA}", re.MULTILINE)
_WRAPPING = re.compile(
    rf"(?:{_EVENTS}|{_METADATA}(?:(?!```)[^\n]*\n)*+```\n+"
    r"|\[Queued messages while agent was busy\]\n+---\nQueued #1[^\n]*\n|\[message_id: [^\]\n]*\]\n"
    r"|\[[^\]\n]{0,200}\d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]{0,20}\] )*+"
)
_MESSAGE_ID = re.compile(r"\n\[message_id: [^\]\n]*\]\Z")


def is_own_prompt(text: str) -> bool:
    """Whether it opens with words that only OpenClaw uses."""
    return _OWN_PROMPT.match(text) is not None


def is_scheduled(text: str) -> bool:
    return f"\n{CLOCK_LINE}" in text


def persons_words(text: str) -> str:
    metadata = _FIRST_METADATA.search(text)
    wrapping = _WRAPPING.match(text, metadata.start() if metadata else 0)
    return _MESSAGE_ID.sub("", text[wrapping.end() if wrapping else 0 :]) or text
