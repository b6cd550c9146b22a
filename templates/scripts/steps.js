// A proof above its timeline: the numbered steps, the times between them, and a line down to what each is about.
const PIN = 18;
const stepPin = (step) => el("span", { class: "pin" }, String(step.number));

// A finding that struck many times has too many steps to name. The first few in view are named, and the rest ticked.
const MOST_STEPS_NAMED = 8;
const FIRST_STEPS_NAMED = 4;
const areMany = (steps) => steps.length > MOST_STEPS_NAMED;
const stepsToName = (steps) => (areMany(steps) ? steps.slice(0, FIRST_STEPS_NAMED) : steps);

// `most` limits the tiers of each kind, so that the chart keeps its height while it is moved.
function arrangeSteps(scene, steps, gaps, most = { steps: 6, gaps: 3 }) {
  const room = { steps: new Tiers(most.steps, scene.width), gaps: new Tiers(most.gaps, scene.width) };
  const inView = steps.filter((step) => scene.shows(step.x));
  const named = stepsToName(inView);
  const ticked = inView.slice(named.length);
  const stepSpots = named.toReversed().map((step) => {
    const [x, width] = [scene.px(step.x), PIN + 6 + textWidth(`${step.number}`.slice(1) + step.role, "600 12px")];
    const isFlipped = x - PIN / 2 + width > scene.width;
    return { step, x, width, isFlipped, ...room.steps.claim(isFlipped ? x + PIN / 2 - width : x - PIN / 2, width) };
  });
  const longestFirst = gaps
    .filter(([start, end]) => end > scene.range[0] && start < scene.range[1] && !(end >= ticked[0]?.x))
    .sort((a, b) => b[1] - b[0] - (a[1] - a[0]));
  const gapSpots = longestFirst.map(([start, end, text]) => {
    const [from, to, width] = [
      Math.max(scene.px(start), 0),
      Math.min(scene.px(end), scene.width),
      textWidth(text, "600 12px") + 4,
    ];
    return { text, from, to, width, ...room.gaps.claim((from + to - width) / 2, width) };
  });
  return { stepSpots, gapSpots, ticked, tiers: { steps: room.steps.taken.length, gaps: room.gaps.taken.length } };
}

const headerHeight = (tiers) => (tiers.steps + tiers.gaps) * TIER + (tiers.gaps ? 8 : 2);

function stepSigns(scene, steps, gaps, tiers) {
  const { stepSpots, gapSpots, ticked } = arrangeSteps(scene, steps, gaps, tiers);
  const floor = headerHeight(tiers);
  const guides = stepSpots.flatMap(({ step, x, tier = 0 }) => {
    const top = tier * TIER + PIN;
    const bottom = step.shape
      ? scene.rows.get(step.shape.row).y - (step.shape.end === null ? 6 : BAR / 2)
      : scene.height;
    return placed("span", step.shape ? "guide pointed" : "guide", { left: x, top, height: bottom - top });
  });
  const brackets = gapSpots.flatMap(({ text, from, to, width, left, tier }) => [
    placed("span", "bracket", { left: from, width: to - from, top: floor - 8 }),
    tier !== undefined && placed("span", "label on-gap", { left, width, top: floor - 6 - (tier + 1) * TIER }, text),
  ]);
  const pins = stepSpots
    .filter(({ tier }) => tier !== undefined)
    .map(({ step, left, width, tier, isFlipped }) =>
      placed(
        "span",
        `label on-step ${isFlipped ? "flipped" : ""}`,
        { left, width, top: tier * TIER },
        stepPin(step),
        step.role,
      ),
    );
  const ticks = ticked.map(({ x }) => placed("span", "step-tick", { left: scene.px(x), top: floor - 10, height: 8 }));
  return [...ticks, ...guides, ...brackets, ...pins].filter(Boolean);
}
