// The side panel: the run as a whole, or one task.

function troubleFirst(cards) {
  const trouble = (card) => Math.max(gravity(card.state), gravity("skipped"));
  return [...cards.values()].sort((one, other) => trouble(other) - trouble(one));
}

function viewPanel(viewer) {
  const { view, run, cards, graph } = viewer;
  const sameDay = view.runs.filter((other) => other.day === run?.day);
  const holiday = view.days?.holidays[run?.day];
  const button = (onclick, ...children) => html("button", { class: "row", onclick }, children);
  const taskRow = (card) =>
    button(() => viewer.goTo(card.task_id), html("span", {}, card.task_id), chip(card.state, card.outcome));
  const runRow = (other) =>
    filled(
      button(() => viewer.pickRun(other), html("span", {}, other.label), chip(other.state)),
      { "aria-current": other === run },
    );
  return [
    html("h2", {}, view.days && run ? run.day : view.name, run && chip(run.state)),
    html("p", { class: "quiet" }, view.about),
    graph.isEdgeless && html("p", {}, "The graph is too deep to lay out, so its edges are not drawn."),
    run && html("p", {}, run.reason),
    run && factList(holiday ? [...run.dates, ["Holiday", holiday]] : run.dates),
    view.days && !run && html("p", {}, "There is no run in this range."),
    sameDay.length > 1 && section("Runs of this day", html("div", { class: "runs" }, sameDay.map(runRow))),
    section("Findings", view.findings.map(findingCard)),
    section("Tasks", troubleFirst(cards).map(taskRow)),
    textSections([...view.sections, ...(run?.sections ?? [])]),
  ];
}

function nodePanel(viewer, node) {
  const { view, run, cards } = viewer;
  const instances = cards.get(node.id)?.instances ?? [];
  return [
    html("button", { class: "back", onclick: () => viewer.select(null) }, `\u2190 ${run?.day ?? view.name}`),
    html("h2", {}, node.kind === "task" || node.kind === "branch" ? node.id : node.label),
    html("p", { class: "quiet" }, node.detail),
    run && !instances.length && html("p", {}, "It has no instance in this run."),
    section("Findings", view.findings.filter((finding) => finding.task_id === node.id).map(findingCard)),
    instances.map((instance) => instanceCard(instance, instances.length === 1)),
  ];
}

function instanceCard({ name, state, facts, reason, sections }, isAlone) {
  const head = [chip(state), html("span", { class: "quiet" }, facts)];
  const body = [html("p", {}, reason), textSections(sections)];
  if (isAlone) return html("div", {}, html("p", { class: "head" }, head), body);
  return html("details", {}, html("summary", {}, html("span", { class: "head" }, name, head)), body);
}

function findingCard({ severity, rule, place, text }) {
  return html(
    "article",
    { class: "finding", "data-state": severity },
    html("div", { class: "head" }, html("b", {}, severity), html("span", {}, rule)),
    html("p", {}, text),
    html("div", { class: "quiet" }, place),
  );
}

function factList(rows) {
  return html(
    "dl",
    {},
    rows.map(([label, text]) => [html("dt", {}, label), html("dd", {}, text)]),
  );
}

function textSections(sections) {
  const row = ([label, text]) => [label && html("h4", {}, label), text && html("pre", {}, text)];
  return sections.map(([heading, rows]) => section(heading, rows.map(row)));
}

function section(heading, content) {
  return content.length !== 0 && html("section", {}, html("h3", {}, heading), content);
}
