"""What each rule could and could not check."""

from collections import Counter
from collections.abc import Iterable, Sequence

from forensics.formats.registry import PROGRAMS
from forensics.judging.rule import Rule
from forensics.model.results import Coverage, Session, checks_of
from forensics.model.vocabulary import CAPABILITIES


def coverage(rules: Iterable[Rule], sessions: Sequence[Session]) -> list[Coverage]:
    kinds = Counter((session.engine, checks_of(session).shows) for session in sessions)
    undecided: Counter[str] = Counter()
    for session in sessions:
        for name, tallies in checks_of(session).tallies_by_release.items():
            for tally in tallies.values():
                if tally.undecided:
                    undecided[name] += tally.undecided
    return [_of(rule, kinds, undecided[rule.name]) for rule in rules]


def _of(rule: Rule, kinds: Counter[tuple[str, frozenset[str]]], undecided: int) -> Coverage:
    lacking: Counter[tuple[str, str]] = Counter()
    for (engine, shows), count in kinds.items():
        if need := next((need for need in rule.needs if need not in shows), None):
            lacking[engine, need] += count
    reasons = [text for need, text in CAPABILITIES.items() if any(need == lack for _, lack in lacking)]
    reasons += [
        text
        for engine, program in PROGRAMS.items()
        for need, text in program.better_logs.items()
        if (engine, need) in lacking
    ]
    sentences = dict.fromkeys(reversed([part.rstrip(".") for text in reasons for part in text.split(". ")]))
    why = "".join(f"{sentence}. " for sentence in reversed(sentences))
    if undecided:
        why += rule.undecided or "The log does not show how these ended."
    return Coverage(rule.name, kinds.total() - lacking.total(), lacking.total(), undecided, why.strip())
