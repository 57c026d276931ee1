// A cell for each day: a column is a week, from Monday down.

const DAY = 86_400_000;
const DAY_KEYS = { ArrowUp: -1, ArrowDown: 1, ArrowLeft: -7, ArrowRight: 7 };
const HUES = 5; // page.css has this many colours for outcomes
const MONTH = new Intl.DateTimeFormat("en", { month: "short", timeZone: "UTC" });

const isoDay = (time) => new Date(time).toISOString().slice(0, 10);

function placed(element, column, row) {
  element.style.gridArea = `${row} / ${column}`;
  return element;
}

class Heatmap {
  cells = new Map();
  current = null;

  constructor(view, onPick) {
    Object.assign(this, { view, days: view.days, onPick });
    this.runs = grouped(view.runs, (run) => run.day);
    refill(
      byId("years"),
      this.strips().map(([first, last]) => this.drawStrip(first, last)),
    );
  }

  /** A range of up to a year is one strip. A longer one has a strip for each year with a run. */
  strips() {
    const [first, last] = [Date.parse(this.days.first), Date.parse(this.days.last)];
    if (last - first <= 366 * DAY) return [[first, last]];
    const years = new Set(this.view.runs.map((run) => run.day.slice(0, 4)));
    return [...years].map((year) => [
      Math.max(Date.parse(`${year}-01-01`), first),
      Math.min(Date.parse(`${year}-12-31`), last),
    ]);
  }

  drawStrip(first, last) {
    const names = [isoDay(first).slice(0, 4), "Mon", "", "Wed", "", "Fri", "", "Sun"];
    const parts = names.map((name, row) => placed(html("span", {}, name), 1, row + 1));
    for (let time = first, column = 2; time <= last; time += DAY) {
      const date = new Date(time);
      const weekday = (date.getUTCDay() + 6) % 7;
      if (weekday === 0 && time > first) column += 1;
      if (date.getUTCDate() === 1 || (time === first && date.getUTCDate() < 18)) {
        const isNewYear = date.getUTCMonth() === 0 && time > first;
        const name = isNewYear ? isoDay(time).slice(0, 4) : MONTH.format(date);
        parts.push(placed(html("span", {}, name), column, 1));
      }
      parts.push(placed(this.drawDay(isoDay(time)), column, weekday + 2));
    }
    return html("div", { class: "year" }, parts);
  }

  drawDay(day) {
    const cell = html("button", {
      class: day in this.days.holidays ? "day holiday" : "day",
      "data-day": day,
      tabindex: -1,
      onclick: () => this.onPick(this.looks.get(day).run),
      onkeydown: (event) => this.step(day, event),
    });
    cell.disabled = !this.runs.has(day);
    this.cells.set(day, cell);
    return cell;
  }

  /** To the nearest day with a run, in the key's direction. */
  step(from, event) {
    if (!(event.key in DAY_KEYS)) return;
    event.preventDefault();
    const stride = DAY_KEYS[event.key] * DAY;
    for (let time = Date.parse(from) + stride; this.cells.has(isoDay(time)); time += stride) {
      const cell = this.cells.get(isoDay(time));
      if (cell.disabled) continue;
      cell.click();
      cell.focus();
      return;
    }
  }

  /** The most common outcome has no letter, unless it is a bad one. */
  outcomeLook(run) {
    const { state, count, text } = this.days.outcomes[run.outcome];
    const letter = run.outcome > 26 ? "+" : String.fromCharCode(64 + run.outcome);
    const isFine = state === "success";
    const mark = isFine ? (run.outcome ? letter : "") : page.symbols[state];
    const tone = isFine && run.outcome ? `hue${run.outcome % HUES}` : state;
    const weight = gravity(state) * this.days.outcomes.length + run.outcome;
    return { run, tone, mark, weight, key: run.outcome, text: `${count}, ${state}; ${text}` };
  }

  taskLook(run, taskId) {
    const state =
      run.tasks.map((place) => this.view.cards[place]).find((card) => card.task_id === taskId)?.state ??
      "none";
    return { run, tone: state, mark: page.symbols[state], weight: gravity(state), key: state, text: state };
  }

  /** By the runs' outcomes, or by one task's state. A day with several runs shows the gravest. */
  paint(taskId) {
    const looks = this.view.runs.map((run) =>
      taskId === null ? this.outcomeLook(run) : this.taskLook(run, taskId),
    );
    const gravest = (ofDay) => ofDay.reduce((one, other) => (other.weight > one.weight ? other : one));
    this.looks = new Map(
      [...grouped(looks, (look) => look.run.day)].map(([day, ofDay]) => [day, gravest(ofDay)]),
    );
    for (const [day, cell] of this.cells) {
      const look = this.looks.get(day);
      cell.dataset.state = look?.tone ?? "";
      cell.textContent = look?.mark ?? "";
      cell.title = [day, this.days.holidays[day], look?.text ?? "no run"].filter(Boolean).join("\n");
      cell.setAttribute("aria-label", cell.title);
    }
    const kinds = [...grouped(looks, (look) => look.key).values()].sort(
      (one, other) => other.length - one.length,
    );
    const entries = kinds.map(([look, ...more]) =>
      this.legendEntry(look, taskId === null ? "" : `: ${more.length + 1}`),
    );
    const hasHolidays = [...this.cells.keys()].some((day) => day in this.days.holidays);
    refill(
      byId("legend"),
      entries,
      hasHolidays && html("span", {}, html("span", { class: "day holiday" }), "holiday"),
    );
    byId("caption").textContent = this.days.caption + (taskId === null ? "" : `: the state of ${taskId}`);
  }

  legendEntry({ run, tone, mark, text }, count) {
    const swatch = html("span", { class: "day", "data-state": tone }, mark);
    return html("button", { onclick: () => this.onPick(run) }, swatch, text + count);
  }

  /** Only that day is a stop for the Tab key. */
  mark(run) {
    if (this.current) filled(this.current, { "aria-current": false, tabindex: -1 });
    this.current = this.cells.get(run?.day);
    if (this.current) filled(this.current, { "aria-current": "date", tabindex: 0 });
  }
}
