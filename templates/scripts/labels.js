// The words and signs over a timeline, as elements of their own.
const WIDEST_LABEL = 300;
const NARROWEST_LABEL = 56;
const SHORTEST_CUT_LABEL = 30;
const SIGN = 15;

const placed = (tag, className, { left, top, width, height }, ...children) => {
  const node = el(tag, { class: className }, ...children);
  for (const [name, value] of Object.entries({ left, top, width, height }))
    node.style[name] = value === undefined ? "" : `${value}px`;
  return node;
};

const tiersOfRows = (scene, most) =>
  new Map([...scene.rows.values()].map((row) => [row.y, new Tiers(most, scene.width)]));
const saidBy = (line) => [line.lead, line.text].filter(Boolean).join(line.kind === "call" ? " " : ": ");
const nameOf = (shape) => shape.label ?? (saidBy(shape.line) || "A message");

function barLabel(scene, { shape, began, right, y }, room) {
  const left = Math.max(began, 0);
  const width = Math.min(right, scene.width) - left;
  if (width < NARROWEST_LABEL || !room.get(y).claim(left, width - LABEL_GAP - 1)) return null;
  const outcome = shape.label === null && shape.line.outcome;
  const showsOutcome = outcome && width > textWidth(outcome) + (shape.line.tone === "plain" ? 120 : 14);
  const showsName = !showsOutcome || width > textWidth(outcome) + 20 + NARROWEST_LABEL;
  return placed(
    "span",
    "label on-bar",
    { left, width, top: y - BAR / 2 },
    showsName && el("span", {}, nameOf(shape).slice(0, 200)),
    showsOutcome && el("strong", {}, outcome),
  );
}

// Stops come first, and then what is nearest to `centre`. Replies are named only when few are in view.
function markLabels(scene, centre) {
  const rank = (box) =>
    (box.shape.style === "stop" ? 0 : box.shape.style === "process" ? 2e4 : 1e4) + Math.abs(box.left - centre);
  const tiersAt = tiersOfRows(scene, 2);
  const isCrowded = scene.boxes.filter((box) => box.shape.style === "reply").length > scene.width / NARROWEST_LABEL;
  const marks = scene.boxes.filter((box) => box.isMark && !(isCrowded && box.shape.style === "reply"));
  return marks
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, 300)
    .map((box) => {
      const text = nameOf(box.shape).slice(0, 80);
      const wanted = Math.min(textWidth(text) + 7, WIDEST_LABEL, scene.width * 0.6);
      // A label starts at its mark even if the edge cuts it short, so that words are read in the order they were said.
      const width = Math.min(wanted, scene.width - box.left);
      const spot = width >= Math.min(wanted, SHORTEST_CUT_LABEL) && tiersAt.get(box.y).claim(box.left - 1, width);
      return (
        spot &&
        placed(
          "span",
          `label on-mark ${box.shape.style}`,
          { left: spot.left, width, top: box.y + (spot.tier ? 6 : -22) },
          text,
        )
      );
    });
}

function pauseSigns(scene) {
  const room = new Tiers(1, scene.width);
  return scene.drawing.pauses
    .filter(([start, end]) => scene.shows((start + end) / 2))
    .map(([start, end, text]) => {
      const [left, right, width] = [scene.px(start), scene.px(end), textWidth(`${text} pause`, "11px") + 2];
      const spot = room.claim((left + right - width) / 2, width);
      return (
        spot && [
          placed("span", "pause", { left, width: Math.max(right - left, 2), top: 0, height: scene.height - TIER + 2 }),
          placed("span", "label on-pause", { left: spot.left, width, top: scene.height - TIER + 3 }, `${text} pause`),
        ]
      );
    })
    .filter(Boolean)
    .flat();
}

// These keep their size however far the chart is zoomed out.
function troubleSigns(scene) {
  const room = tiersOfRows(scene, 1);
  const failures = scene.boxes.filter(
    ({ shape, left, right, y }) =>
      shape.style === "failed" &&
      right - left < NARROWEST_LABEL &&
      room.get(y).claim((left + right - SIGN) / 2, SIGN - LABEL_GAP),
  );
  const unknown = scene.boxes.filter((box) => box.tail - box.right >= 12);
  return [
    ...failures.map((box) => placed("span", "failure", { left: (box.left + box.right) / 2, top: box.y }, "×")),
    ...unknown.map((box) => placed("span", "unknown-end", { left: (box.right + box.tail) / 2, top: box.y }, "?")),
  ];
}

// `flags` are worst first. Each is drawn, and is named where that hides no other.
function flagSigns(scene, flags) {
  const shown = flags.filter(({ x }) => scene.shows(x)).map(({ x, finding }) => ({ left: scene.px(x), finding }));
  return shown.reverse().flatMap(({ left, finding }) => {
    const { y } = scene.rows.get("flags");
    const width = textWidth(finding.rule) + 2;
    const isCrowded = shown.some(
      (other) => other.finding !== finding && other.left >= left && other.left < left + width + 24,
    );
    const flag = placed("a", `flag ${finding.severity}`, { left, top: y });
    Object.assign(flag, {
      href: fragment("finding", finding.id),
      title: finding.summary,
      ariaLabel: finding.summary,
      tabIndex: -1,
    });
    return [
      flag,
      !isCrowded &&
        left + 12 + width < scene.width &&
        placed("span", `label on-flag ${finding.severity}`, { left: left + 12, width, top: y - 8 }, finding.rule),
    ];
  });
}

// What the story's search found. Lines closer than a mark's width share one.
function matchSigns(scene, lines) {
  const rowOf = new Map(scene.boxes.map((box) => [box.shape.line, box.y]));
  const spots = lines
    .filter((line) => scene.shows(line.x))
    .map((line) => ({
      left: Math.round(scene.px(line.x) / 3) * 3,
      top: (rowOf.get(line) ?? scene.height / 2) - BAR * 0.7,
    }));
  const distinct = new Map(spots.map((spot) => [`${spot.left} ${spot.top}`, spot]));
  return [...distinct.values()].map((spot) => placed("span", "found", { ...spot, height: BAR * 1.4 }));
}

function labelsOf(scene, flags, centre) {
  const room = tiersOfRows(scene, 1);
  const onBars = scene.boxes.filter((box) => !box.isMark).map((box) => barLabel(scene, box, room));
  return [
    ...pauseSigns(scene),
    ...onBars,
    ...markLabels(scene, centre),
    ...troubleSigns(scene),
    ...flagSigns(scene, flags),
  ].filter(Boolean);
}
