// A session's recap. A row that rests on a line of the story leads to it, through `opener(position)`.
function recapOf(rows, opener) {
  const entries = rows.map(([label, text, tone, position]) => {
    const open = opener(position);
    return [
      label && el("dt", {}, label),
      el(
        "dd",
        { class: `is-${tone}` },
        el("span", {}, text),
        open && button("Show", open, { class: "quiet", "aria-label": `Show in the story: ${text.slice(0, 60)}` }),
      ),
    ];
  });
  return el("dl", { class: "recap", "aria-label": "Recap" }, entries);
}
