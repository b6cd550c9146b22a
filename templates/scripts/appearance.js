// Light, dark and paper.
const PRINT_WIDTH = "700px";
const THEME_KEY = "session-forensics theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const redraw = () => $(".chart")?.timeline.draw();

// A browser that blocks storage refuses even to name it, and the theme then lasts as long as the page.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

let chosenTheme = withStorage((storage) => storage.getItem(THEME_KEY)) ?? "";
let foldsOpenedForPrint = [];

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  redraw();
}

setTheme(chosenTheme);
$("#theme").addEventListener("click", () => {
  const isDark = chosenTheme ? chosenTheme === "dark" : prefersDark.matches;
  setTheme((chosenTheme = isDark ? "light" : "dark"));
  withStorage((storage) => storage.setItem(THEME_KEY, chosenTheme));
});
prefersDark.addEventListener("change", redraw);
addEventListener("resize", redraw);

// On paper nothing can be clicked, so the overview is followed by the proof of each finding that it lists.
addEventListener("beforeprint", () => {
  const listed = $("#overview-page").hidden ? [] : findingTable.rows.slice(0, findingTable.limit);
  $("#print-page").replaceChildren(
    ...listed.map((finding) => el("article", {}, findingHead(finding), proofOf(finding, stepsOf(finding)))),
  );
  foldsOpenedForPrint = $$("#overview-page details:not([open])");
  foldsOpenedForPrint.forEach((fold) => (fold.open = true));
  $$(".chart").forEach((chart) => (chart.style.width = PRINT_WIDTH));
  setTheme("light");
});
addEventListener("afterprint", () => {
  $("#print-page").replaceChildren();
  foldsOpenedForPrint.forEach((fold) => (fold.open = false));
  $$(".chart").forEach((chart) => (chart.style.width = ""));
  setTheme(chosenTheme);
});
