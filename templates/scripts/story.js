// A session's story as a list, with one line selected. The arrow keys move through it, and Enter opens a fold.
const MOST_PINS_ON_A_LINE = 4;

class Story {
  // `finding` and its `steps` are marked, if one is in focus. `choose(line)` is called when a line is picked.
  constructor(lines, finding, steps, choose) {
    Object.assign(this, { finding, steps, choose, rows: new Map(), foldOf: new Map(), members: new Map() });
    this.node = el("ol", { class: "story", "aria-label": "The story", keydown: (event) => this.onKey(event) });
    lines.forEach((line, n) => line.folds && this.members.set(line, lines.slice(n + 1, n + 1 + line.folds)));
    this.members.forEach((members, fold) => members.forEach((member) => this.foldOf.set(member, fold)));
    this.openAll = this.members.size > 0 && button("Open all folds", () => this.unfoldAll());
    let [day, next] = ["", 1];
    for (const line of lines) {
      if (line.position > next)
        this.node.append(el("li", { class: "break" }, `${counted(line.position - next, "line")} left out`));
      if (dayOf(line.time) && dayOf(line.time) !== day)
        this.node.append(el("li", { class: "break day" }, (day = dayOf(line.time))));
      next = line.position + (line.folds ? 0 : 1);
      this.rows.set(line, this.node.appendChild(this.row(line)));
    }
  }

  row(line) {
    const own = line.findings.map((id) => findings.get(id)).filter(Boolean);
    const pins = this.steps
      .filter((step) => step.shape?.line === line)
      .slice(0, MOST_PINS_ON_A_LINE)
      .map(stepPin);
    const isFault =
      (areMany(this.steps) && pins.length > 0) ||
      own.some((finding) => finding === this.finding || (!this.finding && finding.severity !== "info"));
    const marks = [line.is_subagents && "subagent", isFault && "at-fault"];
    const row = el(
      "li",
      {
        class: ["line", line.kind.replace(" ", "-"), line.tone, ...marks].filter(Boolean).join(" "),
        tabindex: -1,
        focus: () => this.choose(line),
        click: () => line.folds && this.unfold(line),
        beforematch: () => this.unfold(this.foldOf.get(line), true),
      },
      el("time", {}, line.time === null ? "" : secondOf(line.time)),
      el("span", { class: "speaker" }, line.is_subagents && line.speaker === "model" ? "agent" : line.speaker),
      el(
        "div",
        { class: "what" },
        el(
          "p",
          { class: "words" },
          line.lead && el("span", { class: "lead" }, line.lead),
          line.lead && " ",
          line.text && el("span", { class: "text" }, line.text),
        ),
        (line.outcome || pins.length > 0) && el("p", { class: "outcome" }, line.outcome, pins),
        line.note && el("p", { class: "note" }, line.note),
        own
          .filter((finding) => finding !== this.finding)
          .map((finding) =>
            el(
              "p",
              { class: "also" },
              chip(finding.severity),
              " ",
              link("finding", finding.id, data.rules[finding.rule].title),
            ),
          ),
      ),
    );
    // The browser's own find looks inside such a row, and then sends it `beforematch`.
    row.hidden = this.foldOf.has(line) && "until-found";
    if (line.folds) row.ariaExpanded = "false";
    return row;
  }

  unfold(fold, isOpen = this.rows.get(fold).ariaExpanded === "false") {
    this.rows.get(fold).ariaExpanded = String(isOpen);
    for (const line of this.members.get(fold)) this.rows.get(line).hidden = !isOpen && "until-found";
  }

  unfoldAll() {
    this.areAllOpen = !this.areAllOpen;
    for (const fold of this.members.keys()) this.unfold(fold, this.areAllOpen);
    this.openAll.textContent = this.areAllOpen ? "Close all folds" : "Open all folds";
  }

  mark(lines) {
    const matches = new Set([...lines, ...lines.map((line) => this.foldOf.get(line))]);
    this.rows.forEach((row, line) => row.classList.toggle("match", matches.has(line)));
  }

  // Only the story's own pane is scrolled, so that the chart stays where it is. A line that was selected stays open,
  // and one that was clicked is not scrolled to, since either would move a row from under the pointer.
  select(line) {
    const [row, before] = [this.rows.get(line), this.rows.get(this.selected)];
    if (before) Object.assign(before, { ariaCurrent: null, tabIndex: -1 });
    Object.assign(row, { ariaCurrent: "true", tabIndex: 0 });
    row.classList.add("open");
    this.selected = line;
    if (this.foldOf.has(line)) this.unfold(this.foldOf.get(line), true);
    const { scrollTop, clientHeight } = this.node;
    const isInView =
      row.offsetTop >= scrollTop && row.offsetTop + Math.min(row.offsetHeight, 60) <= scrollTop + clientHeight;
    if ((!isInView || !before) && row !== document.activeElement)
      this.node.scrollTop = row.offsetTop - clientHeight * 0.4;
  }

  onKey(event) {
    const rows = [...this.rows.values()].filter((row) => !row.hidden);
    const at = rows.indexOf(event.target);
    const to = { ArrowUp: at - 1, ArrowDown: at + 1, PageUp: at - 10, PageDown: at + 10, Home: 0, End: rows.length }[
      event.key
    ];
    const isPress = event.key === "Enter" || event.key === " ";
    if (at < 0 || (to === undefined && !isPress)) return;
    event.preventDefault();
    if (isPress) event.target.click();
    else rows[clamp(to, 0, rows.length - 1)].focus();
  }
}
