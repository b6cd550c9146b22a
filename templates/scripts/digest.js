// The causes that matter. A card says what is true of all its findings, and then quotes one of them.
const CAUSES_IN_FULL = 5;

function causeCard(cause) {
  const example = findings.get(cause.findings[0]);
  const session = sessions.get(example.session);
  const isGroup = Boolean(cause.how_often);
  const label = cause.how_bad === example.severity ? "Latest" : `Latest ${example.severity}`;
  return el(
    "li",
    { class: example.severity },
    isGroup && weeklyBars(cause.times),
    el("h3", {}, link("finding", example.id, cause.title)),
    facts(
      [
        chip(example.severity, cause.how_bad),
        " ",
        chip(cause.how_sure.includes(",") ? "mixed" : cause.how_sure, cause.how_sure),
      ],
      previewChip(example),
      isGroup && filterLink(el("a", {}, cause.how_often), { cause: shortId(example) }),
      cause.reach,
      cause.blame,
    ),
    el(
      "p",
      { class: "instance small muted" },
      isGroup && `${label}: `,
      [minuteOf(example.time), session.owner, session.project].filter(Boolean).join(" · "),
    ),
    el("p", { class: "example" }, example.summary),
    example.remedy && el("p", { class: "remedy" }, withCode(example.remedy)),
  );
}

function fillDigest(first, rest) {
  const cards = (causes) => el("ol", { class: "causes" }, causes.map(causeCard));
  const worst = SEVERITIES.find((level) => rest.some((cause) => findings.get(cause.findings[0]).severity === level));
  $("#digest").append(cards(first));
  if (!rest.length) return;
  const summary = el("summary", {}, `${counted(rest.length, "more cause")}, ${worst} at worst`);
  $("#digest").append(el("details", {}, summary, cards(rest)));
}

const causeOption = ({ title, findings: ids }) =>
  el("option", { value: shortId({ id: ids[0] }) }, `${title} (${ids.length})`);

if (data.causes.length) {
  fillDigest(data.causes.slice(0, CAUSES_IN_FULL), data.causes.slice(CAUSES_IN_FULL));
  $("#cause").append(...data.causes.map(causeOption));
}
