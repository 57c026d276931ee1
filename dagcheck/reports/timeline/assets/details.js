// What the panel says about the whole timeline, a DAG, a run or a task instance.

import { changed, link } from "page/address.js";
import { html } from "page/dom.js";
import { factList, section } from "page/fields.js";
import { findingCard } from "page/findings.js";
import { panelHead, panelRow } from "page/panel.js";
import { chip } from "page/states.js";
import { formatter, Scale } from "timeline/scale.js";

const RUNS_LISTED = 200;
const TIMINGS = {
  takes: "given by takes",
  history: "from past runs",
  simulated: "simulated",
  missing: "none is given, so it takes no time",
};

export function overview(content) {
  const card = (finding) =>
    findingCard(finding, finding.owner && { address: { dag: finding.owner }, label: finding.owner });
  return [
    panelHead({ title: "All DAGs" }),
    content.remarks.map((remark) => html("p", { class: "quiet" }, remark)),
    section("Findings", content.findings.map(card)),
  ];
}

export function dagDetails(content, dag, runs) {
  const time = formatter(content);
  const troubled = runs.filter((run) => run.state !== "success");
  const listed =
    runs.length > RUNS_LISTED ? [...new Set([...troubled, ...runs])].slice(0, RUNS_LISTED) : runs;
  const row = (run) => panelRow({ run: run.id }, time(run.due), chip(run.state, run.word));
  const findings = content.findings.filter((finding) => finding.owner === dag);
  return [
    panelHead({ back: { label: "All DAGs", changes: { dag: null } }, title: dag }),
    section(
      "Findings",
      findings.map((finding) => findingCard(finding)),
    ),
    section(listed === runs ? "Runs" : `${RUNS_LISTED} of its runs, the unsuccessful first`, listed.map(row)),
  ];
}

export function runDetails(content, run) {
  const time = formatter(content);
  const zoom = changed(Scale.around(content, run.due, run.end ?? content.end).address);
  const row = (task) => panelRow({ task: task.name }, task.name, chip(task.state));
  const facts = [
    ["Due", time(run.due)],
    ["Started", time(run.start)],
    ["Ended", time(run.end)],
    ["Started by", run.causes.join("\n")],
  ];
  const back = { label: run.dag, changes: { run: null } };
  return [
    panelHead({ back, title: run.id, subtitle: run.reason, chips: [chip(run.state, run.word)] }),
    factList(facts.filter(([, text]) => text)),
    link(zoom, { class: "onward" }, "Zoom to this run"),
    waits(run),
    section("Tasks", run.tasks.map(row)),
  ];
}

export function taskDetails(content, run, task) {
  const time = formatter(content);
  const facts = [
    ["Started", time(task.work[0]?.[0] ?? null)],
    ["Ended", time(task.work.at(-1)?.[1] ?? null)],
    ["Tries", String(task.tries)],
    ["Pool", task.pool],
    ["Duration", TIMINGS[task.timing]],
  ];
  const back = { label: run.id, changes: { task: null } };
  return [
    panelHead({ back, title: task.name, subtitle: task.reason, chips: [chip(task.state)] }),
    factList(facts.filter(([, text]) => text)),
    waits(task),
  ];
}

function waits(owner) {
  return section(
    "What held it",
    owner.waits.map(({ text }) => html("p", { class: "remark" }, `It ${text}`)),
  );
}
