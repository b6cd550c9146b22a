const PAGE = 25;
const SEVERITIES = ["high", "medium", "low", "info"];
const table = { column: "severity", direction: 1, limit: PAGE, matching: data.findings };
const collator = new Intl.Collator("en", { numeric: true });

function sortKey(finding) {
  if (table.column === "severity") return String(SEVERITIES.indexOf(finding.severity));
  return (table.column === "project" ? sessions.get(finding.session).project : finding[table.column]) ?? "";
}

function matches(finding, words) {
  if (["rule", "severity", "confidence"].some((name) => $(`#${name}`).value && $(`#${name}`).value !== finding[name])) {
    return false;
  }
  const { id, rule, summary, quote, session, engine, time } = finding;
  finding.searchable ??= [id, rule, summary, quote, session, engine, time, sessions.get(session).project].join(" ").toLowerCase();
  return words.every((word) => finding.searchable.includes(word));
}

function findingRow(finding) {
  return el("tr", {},
    el("td", { class: "nowrap" }, chip(finding.severity), " ", chip(finding.confidence)),
    el("td", { class: "wrap" }, link("finding", finding.id, finding.summary)),
    el("td", {}, el("code", {}, finding.rule)),
    el("td", { class: "small" }, sessions.get(finding.session).project.slice(0, 30)),
    el("td", { class: "small nowrap" }, finding.engine),
    el("td", { class: "small nowrap" }, finding.time?.slice(0, 10)));
}

function fillTable(limit = PAGE) {
  const words = $("#search").value.toLowerCase().split(/\s+/);
  table.limit = limit;
  table.matching = data.findings.filter((finding) => matches(finding, words))
    .sort((a, b) => table.direction * collator.compare(sortKey(a), sortKey(b)));
  const shown = table.matching.slice(0, limit);
  $("#finding-table tbody").replaceChildren(...shown.map(findingRow));
  $("#shown").textContent = shown.length ? `Showing ${shown.length} of ${table.matching.length}.` : "No finding matches.";
  $("#more").hidden = shown.length === table.matching.length;
  for (const button of document.querySelectorAll("[data-sort]")) {
    const order = table.direction > 0 ? "ascending" : "descending";
    button.parentNode.setAttribute("aria-sort", button.dataset.sort === table.column ? order : "none");
  }
}

if ($("#findings")) {
  $("#filters").addEventListener("input", () => fillTable());
  $("#filters").addEventListener("submit", (event) => event.preventDefault());
  $("#more").addEventListener("click", () => fillTable(table.limit + 4 * PAGE));
  $("#overview-page").addEventListener("click", ({ target: { dataset } }) => {
    if (dataset.sort) Object.assign(table, { direction: table.column === dataset.sort ? -table.direction : 1, column: dataset.sort });
    if (dataset.rule) $("#rule").value = dataset.rule;
    if (dataset.sort || dataset.rule) fillTable();
  });
  fillTable();
}

const affected = new Set(data.findings.map((finding) => finding.session));
for (const [id, session] of sessions) {
  if (!affected.has(id)) {
    $("#sessions").hidden = false;
    $("#sessions ul").append(el("li", {}, link("session", id, id), ` ${session.project} · ${session.engine}`));
  }
}
