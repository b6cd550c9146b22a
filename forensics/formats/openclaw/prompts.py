"""Who wrote a prompt of OpenClaw's. Its scheduler, its heartbeat and its other machinery all write as the user."""

import re

FALLBACK_PROMPT = "Continue where you left off. The previous model attempt failed"
OWN_PROMPTS = (
    *("GatewayRestart:", FALLBACK_PROMPT),
    *("[cron:", "Read HEARTBEAT.md", "[OpenClaw heartbeat poll]", "[Subagent Context]", "Pre-compaction memory flush"),
    *("A new session was started via /new", "A scheduled reminder has been triggered"),
    *("An async command you ran earlier has completed", "[System Message]", "OpenClaw runtime context (internal)"),
)
# Queued events and the time can stand ahead of a prompt.
_PREAMBLE = re.compile(r"(?:System[^\n:]{0,20}: [^\n]*\n+)*(?:\[\w{3} \d{4}-[^\]\n]*\] )?")


def is_own_prompt(text: str) -> bool:
    preamble = _PREAMBLE.match(text)
    return text.startswith(OWN_PROMPTS, preamble.end() if preamble else 0)
