"""The rules' own documentation, for a terminal."""

from collections.abc import Sequence

from forensics.formats.registry import PROGRAMS, format_table
from forensics.judging.releases import known_releases, upgrade_advice
from forensics.judging.rule import Rule
from forensics.judging.severity import HARMS
from forensics.model.results import SEVERITIES
from forensics.output.terminal.writer import STYLES, Terminal

PREVIEW = "Preview: it has not yet found a confirmed fault in a real log."
OFF_BY_DEFAULT = "Off by default, because it is noisy. Run it with `--select default,{name}`."


def list_rules(terminal: Terminal, rules: Sequence[Rule]) -> None:
    width = max(len(rule.name) for rule in rules)
    for rule in sorted(rules, key=lambda rule: SEVERITIES.index(rule.severity)):
        marks = (
            ["preview"] * rule.preview + ["off by default"] * (not rule.default) + ["yours"] * (not rule.is_built_in)
        )
        aside = f" ({', '.join(marks)})" if marks else ""
        terminal.line(
            (f"{rule.name:{width}}  ", "bold"),
            (f"{rule.severity:8}", STYLES[rule.severity]),
            rule.title,
            (aside, "dim"),
        )
    terminal.line()
    terminal.line(("The severity is the worst that a finding can be. `forensics rules NAME` explains one.", "dim"))


def explain(terminal: Terminal, rule: Rule) -> None:
    terminal.line((rule.name, "bold"), "  at worst ", (rule.severity, STYLES[rule.severity]))
    terminal.paragraph(rule.title)
    for heading, paragraphs in sections(rule).items():
        terminal.line()
        terminal.line((heading, "bold"))
        for paragraph in paragraphs:
            terminal.paragraph(paragraph, 2)
    terminal.line()
    terminal.line((f"Defined in {rule.path}", "dim"))


def sections(rule: Rule) -> dict[str, list[str]]:
    sources = [title for title, shows in format_table().items() if shows.issuperset(rule.needs)]
    with_advice = [program for program in PROGRAMS.values() if rule.name in program.advice]
    found = {
        "Status": [PREVIEW] * rule.preview + [OFF_BY_DEFAULT.format(name=rule.name)] * (not rule.default),
        "What should happen": [rule.expected],
        "Why it matters": [rule.why],
        "Kind of harm": [f"`{rule.harm}`. {HARMS[rule.harm][1]}" if rule.harm else ""],
        "What to do": [rule.remedy, *(f"In {p.title}: {p.advice[rule.name]}" for p in with_advice)],
        "Releases": [known_releases(rule, engine) for engine in {**rule.first_bad, **rule.mended}]
        + [upgrade_advice(rule, engine) for engine in rule.partly_mended],
        "Searches for": [rule.absent and f"{rule.absent[0].upper()}{rule.absent[1:]}."],
        "Not to be confused with": list(rule.look_alikes),
        "Gives way to": [", ".join(rule.gives_way_to)],
        "Settings": [f"`{name} = {value}`" for name, value in rule.settings.items()],
        "Can be checked in": ["; ".join(sources)],
        "Known reports": [" ".join(filter(None, [url, rule.reference_notes.get(url)])) for url in rule.references],
    }
    return {heading: paragraphs for heading, paragraphs in found.items() if any(paragraphs)}
