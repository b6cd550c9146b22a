// A timeline that can be moved, but never away from its data.
const LEAST_RANGE = 4;
const PIXELS_PER_UNIT = 24;

class Timeline {
  // `proof` is a finding's steps and gaps, if one is in focus. `choose(line)` is called when a shape is picked.
  constructor(drawing, proof, flags, choose) {
    Object.assign(this, { drawing, proof, flags, matches: [], limits: [-EDGE, drawing.end + EDGE] });
    this.canvas = el("div", { class: "canvas", "aria-hidden": "true" });
    this.overlay = el("div", { class: "overlay" });
    this.tooltip = el("div", { class: "tooltip", hidden: "" });
    this.overlay.style.left = `${GUTTER}px`;
    this.chart = el(
      "div",
      { class: "chart", role: "group", "aria-label": "Timeline. The story below tells the same in words." },
      this.canvas,
      this.overlay,
      this.tooltip,
    );
    this.chart.timeline = this;
    this.node = el("figure", {}, this.chart, this.caption());
    listenForGestures(this.chart, {
      zoom: (scale, x) => this.zoom(scale, (x - GUTTER) / this.scene.span),
      pan: (pixels) => this.pan(-pixels / this.scene.span),
      point: (x, y) => this.explain(x, y),
      leave: () => (this.tooltip.hidden = true),
      tap: (x, y) => {
        const line = this.scene.boxAt(x - GUTTER, y)?.shape.line;
        if (line) choose(line);
        this.explain(x, y);
      },
    });
  }

  // The proof, or the start of a long one, with as much around it as stays legible.
  get opening() {
    if (!this.proof) return this.limits;
    const places = stepsToName(this.proof.steps).map((step) => step.x);
    const [first, last] = [Math.min(...places), Math.max(...places)];
    const length = Math.max((last - first) * 1.3 + 2 * EDGE, (this.chart.clientWidth - GUTTER) / PIXELS_PER_UNIT);
    return this.bounded((first + last - length) / 2, length);
  }

  bounded(start, wanted) {
    const length = Math.min(Math.max(wanted, LEAST_RANGE), this.limits[1] - this.limits[0]);
    const left = clamp(start, this.limits[0], this.limits[1] - length);
    return [left, left + length];
  }

  // Returns whether the view changed.
  show(range) {
    if (range.every((x, n) => Math.abs(x - this.range[n]) < 1e-6)) return false;
    this.range = range;
    this.tooltip.hidden = true;
    this.drawSoon();
    return true;
  }

  // `pivot` is the share of the width that stays where it is. Without one, the selected line is brought to the middle.
  zoom(scale, pivot) {
    const [start, end] = this.range;
    const length = Math.max((end - start) * scale, LEAST_RANGE);
    if (pivot === undefined) {
      const middle = this.selected && this.scene.shows(this.selected.x) ? this.selected.x : (start + end) / 2;
      return this.show(this.bounded(middle - length / 2, length));
    }
    return this.show(this.bounded(start + (end - start - length) * clamp(pivot, 0, 1), length));
  }

  pan(share) {
    const [start, end] = this.range;
    return this.show(this.bounded(start + (end - start) * share, end - start));
  }

  select(line) {
    const [start, end] = this.range;
    this.selected = line;
    if (!this.scene.shows(line.x)) this.show(this.bounded(line.x - (end - start) / 2, end - start));
    this.drawSoon();
  }

  mark(lines) {
    this.matches = lines;
    this.drawSoon();
  }

  drawSoon() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.chart.isConnected && this.draw());
  }

  draw() {
    const { drawing, proof, flags } = this;
    const sceneOf = (range, header) => new Scene(drawing, range, this.chart.clientWidth, header, flags);
    const tiers = proof && arrangeSteps(sceneOf(this.opening, 0), proof.steps, proof.gaps).tiers;
    this.scene = sceneOf((this.range ??= this.opening), proof ? headerHeight(tiers) : 0);
    const centre = this.selected?.x ?? proof?.steps[0].x;
    loadPlotly();
    plot(this.canvas, this.scene);
    this.overlay.replaceChildren(
      ...(proof ? stepSigns(this.scene, proof.steps, proof.gaps, tiers) : []),
      ...matchSigns(this.scene, this.matches),
      ...this.highlights(),
      ...labelsOf(this.scene, flags, centre === undefined ? 0 : this.scene.px(centre)),
    );
  }

  highlights() {
    const { scene, selected } = this;
    const boxes = scene.boxes.filter((box) => selected && box.shape.line === selected);
    const rings = boxes.map(({ left, tail, y, isMark }) =>
      isMark
        ? placed("span", "highlight round", { left: left - 9, width: 18, top: y - 9, height: 18 })
        : placed("span", "highlight", {
            left: left - 3,
            width: tail - left + 5,
            top: y - BAR / 2 - 3,
            height: BAR + 6,
          }),
    );
    return boxes.length || !selected
      ? rings
      : [placed("span", "highlight", { left: scene.px(selected.x) - 2, width: 4, top: 0, height: scene.height })];
  }

  explain(x, y) {
    const box = this.scene.boxAt(x - GUTTER, y);
    this.tooltip.hidden = !box;
    this.chart.classList.toggle("on-shape", Boolean(box?.shape.line));
    if (!box) return;
    const { shape } = box;
    const time = this.drawing.has_clock ? this.drawing.ticks.find(([place]) => place === shape.start)?.[1] : undefined;
    this.tooltip.replaceChildren(
      el("p", {}, nameOf(shape)),
      facts(
        time !== undefined && `${dayOf(time)} ${millisecondOf(time)}`,
        shape.line?.outcome,
        shape.is_open && "its end is not in the log",
      ),
    );
    const { offsetWidth, offsetHeight } = this.tooltip;
    this.tooltip.style.left = `${clamp(x - offsetWidth / 2, 0, this.chart.clientWidth - offsetWidth)}px`;
    this.tooltip.style.top = `${box.y > offsetHeight + BAR ? box.y - offsetHeight - BAR * 0.8 : box.y + BAR * 0.8}px`;
  }

  caption() {
    const { shapes, has_clock, left_out } = this.drawing;
    const used = new Set(
      shapes.flatMap((shape) => [shape.style, shape.is_open && "unknown", shape.began !== null && "idle"]),
    );
    const legend = Object.entries(data.template.styles)
      .filter(([name, style]) => used.has(name) && style.type === "bar")
      .map(([name, style]) => {
        const swatch = el("span", { class: `swatch ${name}` });
        swatch.style.backgroundColor = style.marker.color;
        return el("li", {}, swatch, style.name);
      });
    const bands = shapes.length > 100 ? " A pale band is many short calls." : "";
    const cut = left_out ? ` ${counted(left_out, "item")} further from the findings had no room on this page.` : "";
    const ticks = this.proof && areMany(this.proof.steps) ? " Red ticks are further steps of the proof." : "";
    return el(
      "figcaption",
      {},
      el(
        "div",
        { class: "toolbar" },
        this.proof && button("The fault", () => this.show(this.opening)),
        button("Whole session", () => this.show(this.limits)),
        iconButton("+", "Zoom in (or Ctrl and the wheel)", () => this.zoom(0.5)),
        iconButton("−", "Zoom out", () => this.zoom(2)),
        iconButton("←", "Earlier", () => this.pan(-0.4)),
        iconButton("→", "Later", () => this.pan(0.4)),
      ),
      el(
        "div",
        {},
        el("ul", { class: "legend" }, legend),
        el("p", {}, data.template.captions[has_clock ? "clock" : "order"] + bands + ticks + cut),
      ),
    );
  }
}
