// What forensics/output/page/payload.py wrote, and the ways to find and link to its parts.
const data = JSON.parse($("#data").textContent);
const sessions = new Map(data.sessions.map((session) => [session.id, session]));
const findings = new Map(data.findings.map((finding) => [finding.id, finding]));
const causeOf = new Map(data.causes.flatMap((cause) => cause.findings.map((id) => [id, cause])));
const SEVERITIES = ["high", "medium", "low", "info"];

// A rule in preview never leads.
const rankOf = (finding) => data.rules[finding.rule].preview * SEVERITIES.length + SEVERITIES.indexOf(finding.severity);
const byImportance = (a, b) => rankOf(a) - rankOf(b);
const shortId = (finding) => finding.id.slice(0, 8);
const previewChip = (finding) => data.rules[finding.rule].preview && chip("preview");
const findingsIn = (session) => data.findings.filter((finding) => finding.session === session.id).sort(byImportance);
const fragment = (kind, id) => `#${kind}/${encodeURIComponent(id)}`;
const link = (kind, id, ...children) => el("a", { href: fragment(kind, id) }, ...children);
const drawCommand = (session) =>
  `forensics report ${session.quoted_logs} --session ${session.quoted_id} --out session.html`;

// Shapes and lines are many, so they are stored as bare arrays.
const named = (fields) => (row) => Object.fromEntries(fields.map((name, index) => [name, row[index]]));

function drawingOf(session) {
  const story = session.story.map(named(data.fields.line));
  const lineAt = new Map(story.map((line) => [line.position, line]));
  const shapes = session.chart.shapes.map(named(data.fields.shape));
  return { ...session.chart, story, shapes: shapes.map((shape) => ({ ...shape, line: lineAt.get(shape.line) })) };
}

function stepsOf(finding, drawing) {
  return finding.steps.map(([path, line, time, role, note, record], index) => {
    const [x, shape] = drawing ? finding.focus.pins[index] : [];
    return {
      number: index + 1,
      path: data.paths[path],
      line,
      time,
      role,
      note,
      raw: data.records[record],
      x,
      shape: drawing?.shapes[shape],
    };
  });
}
