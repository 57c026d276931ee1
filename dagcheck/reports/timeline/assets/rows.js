// The chart's rows. Each has a name on the left, and a drawing that fills the rest of its width.

import { changed, go, link } from "page/address.js";
import { counted, grouped, html, svg } from "page/dom.js";
import { gravity, withSymbol } from "page/states.js";

const LANE = 14;
const PADDING = 5;
const POOL_HEIGHT = 44;
const DEADLINE_LOOKS = new Map([
  [true, ["met", "hue0"]],
  [false, ["missed", "failed"]],
  [null, ["not decided", "unknown"]],
]);

export function axisRow(scale) {
  const labels = scale.ticks().map(({ at, label }) => svg("text", { x: x(scale, at), dx: 4, y: 16 }, label));
  return row("axis", html("span", { class: "quiet" }, scale.content.zone), drawing(scale, 24, labels));
}

/** Runs that overlap in time lie in lanes of their own. */
export function dagRow(scale, dag, runs, { isOpen, selected }) {
  const ends = [];
  const shown = runs.filter((run) => scale.shows(run.due, run.end));
  const bars = shown.map((run) => {
    const free = ends.findIndex((end) => end <= run.due);
    const lane = free < 0 ? ends.length : free;
    ends[lane] = run.end ?? Infinity;
    const work = run.start === null ? [] : [[run.start, run.end]];
    const title = `${run.id}: ${run.word}`;
    const target = { dag, run: run.id, task: null };
    return bar(scale, lane, { state: run.state, work, waits: run.waits, title, target }, run === selected);
  });
  const worst = runs.map((run) => run.state).reduce((a, b) => (gravity(b) > gravity(a) ? b : a));
  const target = changed({ dag: isOpen ? null : dag, run: null, task: null });
  const attributes = { "aria-expanded": isOpen, "data-tone": worst, title: dag };
  const name = link(target, attributes, withSymbol(worst, dag));
  const height = heightOf(ends.length);
  return row("dag", name, drawing(scale, height, [bars, deadlineMarks(scale, dag)]));
}

/** Gives a row for each task of a DAG. It has the instances of one run, or else of all. */
export function taskRows(scale, dag, runs, selected) {
  const instances = runs.flatMap((run) => run.tasks.map((task) => ({ run, task })));
  return [...grouped(instances, ({ task }) => task.name)].map(([name, own]) => {
    const bars = own.map(({ run, task }) => {
      const title = [`${name}: ${task.state}`, ...task.waits.map((wait) => wait.text)].join("\n");
      const target = { dag, run: run.id, task: name };
      return bar(scale, 0, { ...task, title, target }, task === selected);
    });
    const label = link(changed({ run: own[0].run.id, task: name }), { title: name }, name);
    return row("task", label, drawing(scale, heightOf(1), bars));
  });
}

export function poolRow(scale, { name, slots, peak, load }) {
  const level = (used) => POOL_HEIGHT - (used / peak) * (POOL_HEIGHT - PADDING);
  const steps = load.map(([at, used]) => `H${scale.percent(at).toFixed(3)}V${level(used)}`);
  const area = svg(
    "svg",
    { viewBox: `0 0 100 ${POOL_HEIGHT}`, preserveAspectRatio: "none" },
    svg("path", { class: "load", d: `M0 ${POOL_HEIGHT}${steps.join("")}H100V${POOL_HEIGHT}Z` }),
  );
  const limit =
    slots === peak && svg("line", { class: "limit", x2: "100%", y1: level(peak), y2: level(peak) });
  const size = slots === null ? ", no limit given" : ` of ${counted(slots, "slot")}`;
  const label = [
    html("span", { title: name }, name),
    html("span", { class: "quiet" }, `peak ${peak}${size}`),
  ];
  return row("pool", label, drawing(scale, POOL_HEIGHT, [area, limit]));
}

function row(kind, name, picture) {
  return html("div", { class: `gantt-row ${kind}-row` }, html("div", { class: "name" }, name), picture);
}

function drawing(scale, height, content) {
  const grid = scale.ticks().map(({ at }) => vertical(scale, at, { class: "grid" }));
  return svg("svg", { height, "aria-hidden": "true" }, grid, content);
}

function bar(scale, lane, { state, work, waits, title, target }, isSelected) {
  const stretch = (kind, start, end) =>
    scale.shows(start, end) &&
    svg("rect", {
      class: kind,
      x: x(scale, start),
      width: `${Math.max(scale.percent(end) - scale.percent(start), 0.15)}%`,
      y: PADDING + lane * LANE + 1,
      height: LANE - 3,
    });
  const parts = [
    ...waits.map(({ start, end }) => stretch("waiting", start, end)),
    ...work.map(([start, end]) => stretch("working", start, end)),
  ].filter(Boolean);
  const attributes = { class: "bar", "data-tone": state, "aria-current": isSelected || null };
  return (
    parts.length > 0 && svg("g", { ...attributes, onclick: () => go(target) }, svg("title", {}, title), parts)
  );
}

function deadlineMarks(scale, dag) {
  const own = scale.content.deadlines.filter((mark) => mark.dag === dag && scale.shows(mark.at, mark.at));
  return own.map(({ name, at, is_met: isMet }) => {
    const [word, tone] = DEADLINE_LOOKS.get(isMet);
    const title = svg("title", {}, `The deadline of ${name} is ${word}`);
    return vertical(scale, at, { class: "deadline", "data-tone": tone }, title);
  });
}

function vertical(scale, at, attributes, ...children) {
  return svg("line", { ...attributes, x1: x(scale, at), x2: x(scale, at), y2: "100%" }, children);
}

function x(scale, moment) {
  return `${scale.percent(moment)}%`;
}

function heightOf(lanes) {
  return Math.max(lanes, 1) * LANE + 2 * PADDING;
}
