const PRINT_WIDTH = "700px";
const charts = () => document.querySelectorAll(".chart");
const redraw = () => charts().forEach((chart) => chart.redraw());
let cameFrom = null;

function pager(finding) {
  const position = table.matching.indexOf(finding);
  const [previous, next] = position < 0 ? [] : [table.matching[position - 1], table.matching[position + 1]];
  return el("nav", { "aria-label": "Findings" },
    el("a", { href: "#overview", id: "back" }, "← Overview"),
    previous && link("finding", previous.id, "Previous finding"),
    next && link("finding", next.id, "Next finding"));
}

function route() {
  const [kind, ...rest] = (location.hash.slice(1) || data.opening).split("/");
  const id = rest.join("/");
  const finding = kind === "finding" && data.findings.find((candidate) => candidate.id === id);
  const session = kind === "session" && [...sessions.keys()].find((key) => id === key || id === encodeURIComponent(key));
  const view = finding ? findingView(finding, true) : session && sessionView(session);
  charts().forEach((chart) => Plotly.purge(chart));
  $("#overview-page").hidden = Boolean(view);
  $("#detail-page").hidden = !view;
  $("#detail-page").replaceChildren(...(view ? [pager(finding), view] : []));
  if (view) {
    cameFrom = finding && finding.id;
    charts().forEach((chart) => chart.start());
    $("#detail-page h1").focus();
    scrollTo(0, 0);
  } else if (document.getElementById(kind)) {
    document.getElementById(kind).scrollIntoView();
  } else if (cameFrom) {
    $(`#finding-table a[href="#finding/${cameFrom}"]`)?.focus();
  }
}

function setTheme(theme) {
  if (theme) document.documentElement.dataset.theme = theme;
  else delete document.documentElement.dataset.theme;
  redraw();
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
let chosenTheme = "";
$("#theme").addEventListener("click", () => {
  const isDark = chosenTheme ? chosenTheme === "dark" : prefersDark.matches;
  setTheme((chosenTheme = isDark ? "light" : "dark"));
});
prefersDark.addEventListener("change", redraw);
addEventListener("resize", redraw);
addEventListener("hashchange", route);
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && $("#back")) location.hash = "overview";
  if (event.key === "/" && $("#search")?.offsetParent && event.target !== $("#search")) {
    event.preventDefault();
    $("#search").focus();
  }
});

// On paper nothing can be clicked, so the overview is followed by the proof of each finding that it lists.
addEventListener("beforeprint", () => {
  const listed = $("#overview-page").hidden ? [] : table.matching.slice(0, table.limit);
  $("#print-page").replaceChildren(...listed.map((finding) => findingView(finding, false)));
  charts().forEach((chart) => (chart.style.width = PRINT_WIDTH));
  setTheme("light");
});
addEventListener("afterprint", () => {
  $("#print-page").replaceChildren();
  charts().forEach((chart) => (chart.style.width = ""));
  setTheme(chosenTheme);
});

route();
