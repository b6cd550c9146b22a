"""Replays a fault on the real Claude Code, against a scripted provider. Scanning never imports this."""
