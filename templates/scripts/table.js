// The tables of findings and of sessions.
const collator = new Intl.Collator("en", { numeric: true });

class Table {
  // `matching(query)` gives the rows in order, and `cells(row)` what one of them shows.
  constructor(node, pageSize, { matching, cells }) {
    Object.assign(this, { node, pageSize, matching, cells, limit: pageSize, rows: [] });
    this.more = button("Show more", () => this.showMore());
    this.clear = button("Clear the filters", () => this.clearFilters());
    this.status = el("span", { class: "muted", role: "status" });
    node?.after(el("p", { class: "toolbar" }, this.status, this.more, this.clear));
  }

  get filterNames() {
    return [...this.node.parentNode.querySelectorAll("form [name]")].map((box) => box.name);
  }

  showMore() {
    const firstNew = this.limit;
    this.fill(this.limit + 100);
    this.node.tBodies[0].rows[firstNew].querySelector("a").focus();
  }

  clearFilters() {
    setFilters(Object.fromEntries(this.filterNames.map((name) => [name, ""])));
    this.node.parentNode.querySelector("input").focus();
  }

  fill(limit = this.query === location.search ? this.limit : this.pageSize) {
    if (!this.node) return;
    Object.assign(this, { limit, query: location.search, rows: this.matching(filters()) });
    const shown = this.rows.slice(0, limit);
    this.node.tBodies[0].replaceChildren(...shown.map((row) => el("tr", {}, this.cells(row))));
    this.status.textContent = shown.length
      ? `Showing ${shown.length} of ${this.rows.length.toLocaleString("en")}.`
      : "Nothing matches.";
    this.more.hidden = shown.length === this.rows.length;
    this.clear.hidden = !this.filterNames.some((name) => filters().get(name));
  }
}

function found(rows, query, wordsOf) {
  const words = (query ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  return rows.filter((row) =>
    words.every((word) => (row.searchable ??= wordsOf(row).join("\n").toLowerCase()).includes(word)),
  );
}

const whereWords = (session) => [session.id, session.owner, session.project, session.folder];
const ownerOf = (session) => session.owner && `${session.owner} · `;
const cell = (className, ...content) => el("td", { class: className }, ...content);
const below = (...content) => el("span", { class: "below" }, ...content);

const SORT_KEYS = {
  severity: (finding) => String(rankOf(finding)),
  summary: (finding) => finding.summary,
  project: (finding) => sessions.get(finding.session).project,
  time: (finding) => finding.time ?? "",
  session: (finding) => finding.session,
};

function sortOrder() {
  const asked = filters().get("sort") ?? "";
  const column = asked.replace("-", "");
  return Object.hasOwn(SORT_KEYS, column)
    ? { column, direction: asked === column ? 1 : -1 }
    : { column: "severity", direction: 1 };
}

const findingTable = new Table($("#finding-table"), 15, {
  matching(query) {
    const { column, direction } = sortOrder();
    const valueOf = (finding, name) =>
      name === "cause" ? causeOf.get(finding.id)?.findings[0].slice(0, 8) : finding[name];
    const chosen = ["rule", "severity", "confidence", "cause"].filter((name) => query.get(name));
    const kept = data.findings.filter((finding) => chosen.every((name) => valueOf(finding, name) === query.get(name)));
    return found(kept, query.get("q"), (finding) => [
      ...["id", "rule", "severity", "confidence", "summary", "quote", "headline", "remedy", "engine", "model"].map(
        (name) => finding[name],
      ),
      momentOf(finding.time),
      data.rules[finding.rule].title,
      causeOf.get(finding.id)?.title,
      causeOf.get(finding.id)?.blame,
      ...whereWords(sessions.get(finding.session)),
    ]).sort((a, b) => direction * collator.compare(SORT_KEYS[column](a), SORT_KEYS[column](b)));
  },
  cells(finding) {
    const session = sessions.get(finding.session);
    return [
      cell("nowrap", chip(finding.severity), below(finding.confidence), previewChip(finding)),
      cell("main", link("finding", finding.id, finding.summary), below(`${finding.rule} · ${shortId(finding)}`)),
      cell("small where", ownerOf(session), projectOf(session), below(finding.engine)),
      cell("small nowrap", dayOf(finding.time), below(finding.time && secondOf(finding.time))),
      cell("small nowrap", link("session", session.id, session.short)),
    ];
  },
});

const sessionTable = new Table($("#session-table"), 8, {
  matching(query) {
    const wanted = { with: true, without: false }[query.get("findings")];
    const kept = data.sessions.filter((session) => wanted === undefined || wanted === session.findings > 0);
    return found(kept, query.get("session"), (session) => [
      ...whereWords(session),
      session.prompt,
      session.engine,
      session.ending,
      momentOf(session.started),
      tally(session),
    ]).sort((a, b) => (b.started ?? "").localeCompare(a.started ?? ""));
  },
  cells: (session) => [
    cell("small nowrap", link("session", session.id, session.short), below(tally(session))),
    cell("main", el("span", { class: "one-line" }, session.prompt), !session.chart && command(drawCommand(session))),
    cell("small where", ownerOf(session), projectOf(session), below(session.engine)),
    cell("small nowrap", minuteOf(session.started), below(session.ending)),
  ],
});

function tally({ findings: shown, hidden }) {
  return [shown && counted(shown, "finding"), hidden && `${hidden} hidden`].filter(Boolean).join(", ") || "no findings";
}

function fillTables() {
  for (const box of $$("form [name]")) box.value = filters().get(box.name) ?? "";
  const { column, direction } = sortOrder();
  for (const { parentNode, dataset } of $$("[data-sort]")) {
    parentNode.ariaSort = dataset.sort !== column ? "none" : direction > 0 ? "ascending" : "descending";
  }
  findingTable.fill();
  sessionTable.fill();
}

for (const node of $$("[data-sort]")) {
  node.addEventListener("click", () => {
    const { column, direction } = sortOrder();
    setFilters({ sort: (column === node.dataset.sort && direction > 0 ? "-" : "") + node.dataset.sort });
  });
}
