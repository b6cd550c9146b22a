// Shows what the URL names: #finding/ID, #session/ID, a bare #ID, or a part of the overview.
// The start of an id will do.
const OVERVIEW_TITLE = document.title;
let lastShown = null;
// For each entry in the browser's history: the place at which the reader left its timeline.
const places = new Map();
let rememberPlace = null;

function pager(finding) {
  const position = findingTable.rows.indexOf(finding);
  const [previous, next] = position < 0 ? [] : [findingTable.rows[position - 1], findingTable.rows[position + 1]];
  // At either end a link keeps its room, so that the other stays under the pointer.
  const step = (to, label) => (to ? link("finding", to.id, label) : el("span", {}, label));
  return el(
    "nav",
    { "aria-label": "Findings" },
    el("a", { href: "#overview", id: "back" }, "← Overview"),
    position >= 0 && [step(previous, "Previous finding"), step(next, "Next finding")],
  );
}

function subjectsOf(kind, start) {
  const pools = { finding: [findings], session: [sessions], "": [findings, sessions] }[kind];
  const all = pools.flatMap((pool) => [...pool.values()]);
  const exact = all.filter(({ id }) => id === start);
  return exact.length ? exact : all.filter(({ id }) => id.startsWith(start));
}

function puzzledView(start, subjects) {
  const entry = (subject) =>
    el(
      "li",
      {},
      subject.rule
        ? link("finding", subject.id, subject.summary)
        : link("session", subject.id, `Session ${subject.id}`),
    );
  return {
    node: el(
      "article",
      {},
      el(
        "h1",
        { tabindex: -1 },
        subjects.length ? `${subjects.length} ids begin with “${start}”` : `No id on this page begins with “${start}”`,
      ),
      el("ul", {}, subjects.slice(0, 20).map(entry)),
    ),
  };
}

// Following a link to a part that cannot take the focus would leave the focus nowhere.
function jumpTo(part) {
  part.tabIndex = -1;
  part.focus({ preventScroll: true });
  part.scrollIntoView();
}

function showOverview(part) {
  const row = $$("#finding-table a").find(({ hash }) => hash === lastShown);
  // Once this has returned, the browser focuses the part that the address names. So the row waits its turn.
  if (row && (!part || part.contains(row))) setTimeout(() => row.focus());
  else if (part) jumpTo(part);
  else scrollTo(0, 0);
  document.title = OVERVIEW_TITLE;
  lastShown = null;
}

function showDetail(target) {
  const [, kind = "", encoded] = target.match(/^(?:(finding|session)\/)?(.*)$/);
  const start = decoded(encoded);
  const subjects = subjectsOf(kind, start);
  const [subject] = subjects.length === 1 ? subjects : [];
  const view = !subject ? puzzledView(start, subjects) : subject.rule ? findingView(subject) : sessionView(subject);
  $("#detail-page").append(pager(subject), view.node);
  if (!history.state) history.replaceState(Math.random(), "");
  const entry = history.state;
  view.start?.(places.get(entry));
  rememberPlace = () => places.set(entry, view.place?.());
  document.title = [$("#detail-page h1").textContent, subject?.rule && shortId(subject), "session-forensics"]
    .filter(Boolean)
    .join(" · ");
  lastShown = subject?.rule && fragment("finding", subject.id);
  $("#detail-page h1").focus();
  scrollTo(0, 0);
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function route() {
  const target = location.hash.slice(1) || data.opening;
  const part = $$("#overview-page > section[id]").find(({ id }) => id === target);
  const isOverview = target === "overview" || Boolean(part);
  rememberPlace?.();
  rememberPlace = null;
  fillTables();
  $$(".canvas").forEach((canvas) => Plotly.purge(canvas));
  $("#overview-page").hidden = !isOverview;
  $("#detail-page").replaceChildren();
  if (isOverview) showOverview(part);
  else showDetail(target);
}

addEventListener("popstate", route);
addEventListener("keydown", (event) => {
  if (event.target.matches("input")) return;
  const box = $$("[type=search]").find((node) => node.offsetParent);
  if (event.key === "Escape") $("#back")?.click();
  if (event.key === "/" && box) {
    event.preventDefault();
    box.focus();
  }
});
route();
