"""What a rule's header knows of the releases that have its fault, said of one finding or of the rule."""

from forensics.formats.registry import engine_title
from forensics.judging.rule import Rule
from forensics.model.values import release


def upgrade_advice(rule: Rule, engine: str, version: str | None = None) -> str:
    """Empty unless a release after `version`, which may be unknown, mends the fault or a part of it."""
    mended, partly = rule.mended.get(engine), rule.partly_mended.get(engine)
    if mended and release(version) < release(mended):
        return f"Try {engine_title(engine, mended)} or later."
    if partly and release(version) < release(partly.release):
        return f"Try {engine_title(engine, partly.release)} or later, where {partly.how}."
    return ""


def known_releases(rule: Rule, engine: str, version: str | None = None) -> str:
    """Empty if no experiment has shown any. `version` is the finding's, which may lie outside the range."""
    first_bad, mended, seen = rule.first_bad.get(engine), rule.mended.get(engine), release(version)
    if not first_bad and not mended:
        return ""
    if first_bad:
        known = f"This fault came in {engine_title(engine, first_bad)}" + f", and was mended in {mended}" * bool(mended)
    else:
        known = f"This fault was mended in {engine_title(engine, mended)}"
    if seen and seen < release(first_bad):
        return f"{known}. This log is from an earlier release, so its cause may be another."
    if seen and mended and seen >= release(mended):
        return f"{known}. This log is from {version}, so it may have come back."
    return f"{known}."
