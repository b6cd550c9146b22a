// The view of one finding, and of one session.
const section = (title, ...content) => content.some(Boolean) && el("section", {}, el("h2", {}, title), ...content);
const prose = (text) => text && el("p", {}, withCode(text));
const notice = (...content) => el("div", { class: "notice" }, ...content);
const copyLink = (kind, id) => copyButton(`Copy link to ${id}`, location.href.split("#")[0] + fragment(kind, id));
const projectOf = (session) => session.project && el("span", { title: session.folder }, session.project);

// The timeline and the story select each other's parts. `start` is called once both are on the page,
// with what `place` gave when the reader was last here.
function telling(session, finding) {
  const drawing = drawingOf(session);
  const steps = finding ? stepsOf(finding, drawing) : [];
  const flags = drawing.story
    .flatMap((line) => line.findings.map((id) => ({ finding: findings.get(id), x: line.x })))
    .filter((flag) => flag.finding && flag.finding !== finding)
    .sort((a, b) => byImportance(a.finding, b.finding));
  const choose = (line) => [story, timeline].forEach((view) => view.select(line));
  const story = new Story(drawing.story, finding, steps, choose);
  const timeline = new Timeline(drawing, finding && { steps, gaps: finding.focus.gaps }, flags, choose);
  const search = new StorySearch(
    drawing.story,
    (lines) => [story, timeline].forEach((view) => view.mark(lines)),
    choose,
  );
  const focus = finding ?? flags[0]?.finding;
  const faulty = drawing.story.find((line) => line.findings.includes(focus?.id));
  const first = (areMany(steps) && steps[0].shape?.line) || faulty || drawing.story[0];
  const start = ({ range, index = drawing.story.indexOf(first) } = {}) => {
    const line = drawing.story[index];
    Object.assign(timeline, { range, selected: line });
    timeline.draw();
    if (line) story.select(line);
  };
  const place = () => ({ range: timeline.range, index: drawing.story.indexOf(story.selected) });
  const parts = [
    el("div", { class: "toolbar story-tools" }, search.parts, story.openAll),
    story.node,
    drawing.story.some((line) => line.is_cut) && [
      el("p", { class: "small muted" }, "Long texts were cut to keep the page small. This prints them whole:"),
      command(`forensics show ${session.quoted_id} ${session.quoted_logs} --full`),
    ],
  ];
  const opener = (position) => {
    const line = drawing.story.find((line) => line.position === position && !line.folds);
    return line && (() => (choose(line), story.rows.get(line).focus()));
  };
  return { figure: timeline.node, story: section("The story", ...parts), steps, start, place, opener };
}

function references(urls) {
  const links = urls.filter((url) => url.startsWith("https://"));
  const name = (url) => url.replace("https://github.com/", "").replace(/\/(issues|pull)\//, "#");
  return section(
    "Known upstream reports",
    links.length > 0 &&
      el(
        "ul",
        { class: "links" },
        links.map((url) => el("li", {}, el("a", { href: url, rel: "noreferrer" }, name(url)))),
      ),
  );
}

function findingHead(finding) {
  const [rule, session] = [data.rules[finding.rule], sessions.get(finding.session)];
  return [
    el("h1", { tabindex: -1 }, rule.title),
    facts(
      [chip(finding.severity), " ", chip(finding.confidence)],
      previewChip(finding),
      minuteOf(finding.time),
      session.owner,
      projectOf(session),
      finding.engine,
      finding.model,
      link("session", session.id, `session ${session.short}`),
      copyLink("finding", shortId(finding)),
    ),
    el("p", { class: "summary" }, finding.summary),
    finding.quote && el("blockquote", {}, finding.quote),
    finding.doubt && el("p", { class: "doubt-note" }, el("strong", {}, "Not proven. "), withCode(finding.doubt)),
    finding.remedy && el("p", { class: "remedy" }, el("strong", {}, "What to do. "), withCode(finding.remedy)),
  ];
}

function findingView(finding) {
  const [rule, session] = [data.rules[finding.rule], sessions.get(finding.session)];
  const told = finding.focus && telling(session, finding);
  const node = el(
    "article",
    {},
    findingHead(finding),
    told?.figure ??
      (finding.current
        ? notice("Its timeline was left out to keep the page small. To draw it:", command(drawCommand(session)))
        : notice("The log has changed since the scan, so its timeline and records are not shown.")),
    el(
      "div",
      { class: "beside" },
      told?.story,
      el(
        "div",
        {},
        proofOf(finding, told?.steps ?? stepsOf(finding)),
        section(
          "Why it matters",
          prose(rule.why),
          prose(finding.releases),
          el("p", { class: "small muted" }, "Found by the rule ", el("code", {}, finding.rule), "."),
        ),
        section(
          "To file a report",
          command(`forensics evidence ${shortId(finding)} ${session.quoted_logs} --out evidence.zip`),
        ),
        references(rule.references[finding.family]),
      ),
    ),
  );
  return { node, start: told?.start, place: told?.place };
}

function sessionView(session) {
  const own = findingsIn(session);
  const told = session.chart && telling(session);
  const period = [...new Set([session.started, session.ended].map(minuteOf))].filter(Boolean).join(" to ");
  const node = el(
    "article",
    {},
    el("h1", { tabindex: -1 }, `Session ${session.short}`),
    facts(
      period,
      session.owner,
      projectOf(session),
      session.engine,
      session.ending,
      copyLink("session", session.short),
    ),
    told
      ? recapOf(session.recap, told.opener)
      : session.prompt && el("p", { class: "summary one-line" }, session.prompt),
    told?.figure ?? notice("This session is not drawn on this page. To draw it:", command(drawCommand(session))),
    el(
      "div",
      { class: own.length ? "beside" : "beside stacked" },
      told?.story,
      section(
        own.length ? counted(own.length, "finding") : session.hidden ? "No findings shown" : "No findings",
        session.hidden > 0 && notice(`The options of this scan hide ${counted(session.hidden, "finding")} here.`),
        el(
          "ul",
          { class: "own-findings" },
          own.map((finding) =>
            el(
              "li",
              {},
              facts(chip(finding.severity), previewChip(finding), momentOf(finding.time)),
              link("finding", finding.id, finding.headline),
              el("p", {}, finding.summary),
            ),
          ),
        ),
        el("p", { class: "small" }, el("a", { href: "#coverage" }, "What these logs could and could not show")),
        el(
          "p",
          { class: "small muted" },
          "Its id is ",
          el("code", {}, session.id),
          session.folder && [", and its folder ", el("code", {}, session.folder)],
          ".",
        ),
      ),
    ),
  );
  return { node, start: told?.start, place: told?.place };
}
