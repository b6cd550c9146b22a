// Sessions and findings over time. They are counted here, so that days and weeks are the reader's own.
const DAY = 86_400_000;
const MOST_PERIODS = 40;
const MOST_WEEKS_OF_A_CAUSE = 26;
const MOST_PERIODS_NAMED = 8;

const addDays = (day, days) => new Date(Date.parse(day) + days * DAY).toISOString().split("T")[0];
const mondayOf = (day) => addDays(day, -((new Date(day).getUTCDay() + 6) % 7));
const PERIODS = [
  { name: "day", days: 1, labelOf: (day) => day },
  { name: "week", days: 7, labelOf: mondayOf },
  { name: "month", days: 30, labelOf: (day) => day.slice(0, 7) },
  { name: "year", days: 365, labelOf: (day) => day.slice(0, 4) },
];

// `counts` are pairs of a time and a count.
function totalsBy(labelOf, counts) {
  const totals = new Map();
  for (const [time, count] of counts) {
    const label = labelOf(dayOf(time));
    totals.set(label, (totals.get(label) ?? 0) + count);
  }
  return (label) => totals.get(label) ?? 0;
}

function latestWeeks() {
  const times = [data.activity.sessions, ...data.causes.map((cause) => cause.times)].flat().map(([time]) => time);
  if (!times.length) return [];
  const [first, last] = [Math.min, Math.max].map((pick) => mondayOf(dayOf(times.reduce((a, b) => pick(a, b)))));
  const length = Math.min((Date.parse(last) - Date.parse(first)) / (7 * DAY) + 1, MOST_WEEKS_OF_A_CAUSE);
  return Array.from({ length }, (_, n) => addDays(last, 7 * (n + 1 - length)));
}

const weeks = latestWeeks();

// Every cause has the same weeks, and a scale of its own.
function weeklyBars(times) {
  const counts = weeks.map(totalsBy(mondayOf, times));
  const most = Math.max(...counts);
  if (weeks.length < 2 || !most) return null;
  const said = weeks.map((week, n) => `${counted(counts[n], "finding")} in the week of ${week}`);
  const bar = (count, n) => el("span", { title: said[n], style: `--share: ${count / most}` });
  return el(
    "div",
    { class: "weeks", role: "img", "aria-label": said.filter((_, n) => counts[n]).join(", ") },
    el("div", {}, counts.map(bar)),
    `${weeks.length} weeks from ${weeks[0]}`,
  );
}

function drawPeriods({ sessions: all, affected }) {
  const [first, last] = [all[0], all.at(-1)].map(([time]) => dayOf(time));
  const span = (Date.parse(last) - Date.parse(first)) / DAY;
  const { name, labelOf } = PERIODS.find(({ days }) => span / days < MOST_PERIODS) ?? PERIODS.at(-1);
  const everyDay = () => Array.from({ length: span + 1 }, (_, n) => addDays(first, n));
  const labels = [...new Set((name === "year" ? all.map(([time]) => dayOf(time)) : everyDay()).map(labelOf))];
  const [sessionsIn, affectedIn] = [all, affected].map((counts) => totalsBy(labelOf, counts));
  const tallest = Math.max(...labels.map(sessionsIn));
  const column = (label, n) => {
    const [total, hit] = [sessionsIn(label), affectedIn(label)];
    return el(
      "li",
      { title: `${label}: findings in ${hit} of ${counted(total, "session")}` },
      el("span", { class: "figure" }, total > 0 && `${hit}/${total}`),
      el(
        "span",
        { class: "column", style: `height: ${(80 * total) / tallest}px` },
        el("span", { style: `height: ${(100 * hit) / (total || 1)}%` }),
      ),
      el("span", { class: "period" }, n % Math.ceil(labels.length / MOST_PERIODS_NAMED) === 0 && label),
    );
  };
  $("#periods h2").textContent = `By ${name}`;
  $("#periods ol").append(...labels.map(column));
  $("#periods").hidden = false;
}

if (data.activity.sessions.length) drawPeriods(data.activity);
