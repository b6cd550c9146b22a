// A finding's steps, each with the raw record that it rests on. The middle of a long proof is folded.
const LONGEST_UNFOLDED_PROOF = 10;
const [FIRST_STEPS, LAST_STEPS] = [6, 2];

const shortFileName = (path) =>
  path
    .split(/[\\/]/)
    .at(-1)
    .replace(/^(.{8}).{16,}(\..*)$/, "$1…$2");

// `origin` is the first step that has a time, from which the others are measured.
function proofStep(step, origin) {
  const where = step.path + (step.line === null ? "" : `:${step.line}`);
  const when = () =>
    step.time === null ? "no time" : step === origin ? millisecondOf(step.time) : offset(step.time - origin.time);
  const record = step.raw ? JSON.stringify(step.raw, null, 2) : "This record is not on the page. Open the file.";
  return el(
    "li",
    {},
    stepPin(step),
    el(
      "div",
      {},
      el("p", {}, step.note),
      el(
        "details",
        {},
        el("summary", {}, origin && el("time", {}, when()), el("code", {}, shortFileName(where))),
        el("p", { class: "small muted" }, where),
        el("pre", { tabindex: 0 }, record),
      ),
    ),
  );
}

function proofOf(finding, steps) {
  const origin = steps.find((step) => step.time !== null);
  const items = steps.map((step) => proofStep(step, origin));
  const list = (part) => el("ol", { class: "proof" }, part);
  const middle = items.slice(FIRST_STEPS, -LAST_STEPS);
  const { absent } = data.rules[finding.rule];
  return section(
    "The proof",
    items.length <= LONGEST_UNFOLDED_PROOF
      ? list(items)
      : [
          list(items.slice(0, FIRST_STEPS)),
          el("details", { class: "more-steps" }, el("summary", {}, counted(middle.length, "more step")), list(middle)),
          list(items.slice(-LAST_STEPS)),
        ],
    absent && el("p", { class: "small muted" }, `Searched for, and not found: ${absent}.`),
  );
}
