const NARROW = 640;

function visibleTicks(chart, [start, end], width) {
  const apart = ((end - start) * 95) / Math.max(width - 120, 120);
  const ticks = { tickvals: [], ticktext: [] };
  chart.ticks.tickvals.forEach((x, index) => {
    const previous = ticks.tickvals.at(-1) ?? -Infinity;
    if (x >= start && x <= end - apart / 2 && x - previous >= apart && chart.ticks.ticktext[index]) {
      ticks.tickvals.push(x);
      ticks.ticktext.push(chart.ticks.ticktext[index]);
    }
  });
  return ticks;
}

function drawTimeline(node, chart, focus, range = (focus ?? chart).range) {
  const { layout, styles, band } = structuredClone(data.template);
  const traces = { ...chart.traces, ...focus?.traces };
  const width = node.clientWidth;
  Object.assign(layout.xaxis, { range: [...range] }, visibleTicks(chart, range, width));
  Object.assign(layout.yaxis, chart.lanes, { range: [chart.depth + 0.7, -1.3] });
  layout.width = width;
  layout.height = 110 + 58 * (chart.depth + 1.4);
  layout.font = { color: getComputedStyle(node).color, family: getComputedStyle(node).fontFamily };
  layout.shapes = focus ? [{ ...band, x0: focus.band[0], x1: focus.band[1] }] : [];
  styles.gap.textfont.color = layout.font.color;
  if (width < NARROW) {
    delete traces.role;
    Object.assign(layout, { height: layout.height + 60, margin: { ...layout.margin, l: 80 } });
    Object.assign(layout.yaxis, { tickfont: { size: 9 }, ticklabelstandoff: 2 });
    layout.uniformtext.minsize = 9;
  }
  const drawn = Object.keys(styles).filter((name) => name in traces).map((name) => ({ ...styles[name], ...traces[name] }));
  return Plotly.react(node, drawn, layout, { displayModeBar: false, doubleClick: false, showTips: false });
}

function timeline(chart, focus) {
  const node = el("div", { class: "chart", role: "img", "aria-label": "Timeline of the session" });
  const current = () => node.layout?.xaxis.range;
  const show = (range) => drawTimeline(node, chart, focus, range);
  const move = (scale, shift) => {
    const [start, end] = current();
    const middle = (start + end) / 2 + shift * (end - start);
    show([middle - ((end - start) * scale) / 2, middle + ((end - start) * scale) / 2]);
  };
  const button = (label, click) => el("button", { type: "button", click }, label);
  node.redraw = () => show(current());
  node.start = () => show().then(() => node.on("plotly_relayout", node.redraw));
  const caption = data.template.captions[chart.has_clock ? "clock" : "order"];
  const cut = chart.left_out ? ` ${chart.left_out.toLocaleString("en")} items further away are left out.` : "";
  return el("figure", {}, node, el("figcaption", { class: "small muted" }, el("p", {}, caption + cut),
    el("div", { class: "toolbar" },
      focus && button("The fault", () => show(focus.range)),
      button("Whole session", () => show(chart.range)),
      button("Zoom in", () => move(0.5, 0)),
      button("Zoom out", () => move(2, 0)),
      button("Earlier", () => move(1, -0.4)),
      button("Later", () => move(1, 0.4)))));
}
