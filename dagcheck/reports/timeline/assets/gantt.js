// A timeline: a Gantt chart by DAG with the pools below it, and a panel beside them.
// It reads `dag`, `run`, `task`, `from`, `to` and `q` from the address.

import { go } from "page/address.js";
import { grouped, html, refill } from "page/dom.js";
import { Panel } from "page/panel.js";
import { Search } from "page/search.js";
import { dagDetails, overview, runDetails, taskDetails } from "timeline/details.js";
import { axisRow, dagRow, poolRow, taskRows } from "timeline/rows.js";
import { Scale } from "timeline/scale.js";

export default class Gantt {
  #rows = html("div", { class: "gantt-rows" });
  #panel = new Panel();
  #search = new Search("Find a DAG");
  #scale = null;

  constructor(content) {
    this.content = content;
    this.byDag = grouped(content.runs, (run) => run.dag);
    const chart = html("div", { class: "card gantt" }, this.#tools(), this.#rows);
    this.element = html("div", { class: "split" }, chart, this.#panel.element);
  }

  show(address) {
    const scale = (this.#scale = Scale.of(this.content, address));
    const runs = this.byDag.get(address.dag) ?? [];
    const run = runs.find(({ id }) => id === address.run);
    const task = run?.tasks.find(({ name }) => name === address.task);
    this.#search.show(address);

    const dags = [...this.byDag].filter(([dag]) => this.#search.matches(dag));
    const rows = dags.map(([dag, own]) => [
      dagRow(scale, dag, own, { isOpen: dag === address.dag, selected: run }),
      dag === address.dag && taskRows(scale, dag, run ? [run] : own, task),
    ]);
    const empty = dags.length === 0 && html("p", { class: "empty" }, "No DAG to show");
    const pools = html(
      "div",
      { class: "pools" },
      this.content.pools.map((pool) => poolRow(scale, pool)),
    );
    const scrolled = this.#rows.scrollTop;
    refill(this.#rows, axisRow(scale), rows, empty, pools).scrollTop = scrolled;
    this.#panel.show(task ?? run ?? address.dag, this.#details(address.dag, runs, run, task));
  }

  #details(dag, runs, run, task) {
    if (task) return taskDetails(this.content, run, task);
    if (run) return runDetails(this.content, run);
    const isKnown = runs.length > 0 || this.content.findings.some(({ owner }) => owner === dag);
    return isKnown ? dagDetails(this.content, dag, runs) : overview(this.content);
  }

  #tools() {
    const button = (text, label, changes) =>
      html("button", { "aria-label": label, title: label, onclick: () => go(changes()) }, text);
    return html(
      "div",
      { class: "tools" },
      this.#search.element,
      html("span", { class: "count quiet" }, "Pale bars wait. Upright lines are deadlines."),
      button("←", "Earlier", () => this.#scale.shifted(-0.5).address),
      button("→", "Later", () => this.#scale.shifted(0.5).address),
      button("+", "Zoom in", () => this.#scale.zoomed(0.5).address),
      button("−", "Zoom out", () => this.#scale.zoomed(2).address),
      button("All", "Show the whole timeline", () => ({ from: null, to: null })),
    );
  }
}
