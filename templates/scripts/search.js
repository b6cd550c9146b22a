// The search above a story. It marks what it finds, in the story and on the timeline, and steps through it.
class StorySearch {
  // `mark(lines)` is called with all that is found, and `choose(line)` with the one to go to.
  constructor(lines, mark, choose) {
    Object.assign(this, { lines: lines.filter((line) => !line.folds), mark, choose, matches: [] });
    this.status = el("span", { class: "small muted", role: "status" });
    this.box = el("input", {
      type: "search",
      placeholder: "Search the story",
      "aria-label": "Search the story",
      input: () => this.search(),
      keydown: (event) => event.key === "Enter" && this.step(event.shiftKey ? -1 : 1),
    });
    this.steppers = [
      iconButton("↑", "Previous match", () => this.step(-1)),
      iconButton("↓", "Next match", () => this.step(1)),
    ];
    this.parts = [this.box, ...this.steppers, this.status];
    this.report();
  }

  search() {
    const wordsOf = (line) => [line.lead, line.text, line.outcome, line.note];
    this.matches = this.box.value.trim() ? found(this.lines, this.box.value, wordsOf) : [];
    this.at = -1;
    this.mark(this.matches);
    this.step(1);
  }

  step(by) {
    const { length } = this.matches;
    if (length) this.choose(this.matches[(this.at = (this.at + by + length) % length)]);
    this.report();
  }

  report() {
    const { length } = this.matches;
    const nothing = this.box.value.trim() ? "Nothing matches" : "";
    this.status.textContent = length ? `${this.at + 1} of ${length}` : nothing;
    this.steppers.forEach((node) => (node.disabled = !length));
  }
}
