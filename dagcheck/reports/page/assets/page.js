// What is selected, and the controls that change it.

class Viewer {
  camera = new Camera(byId("graph"), byId("scene"));
  selected = null;

  open(index) {
    this.view = page.views[index];
    this.selected = null;
    byId("views").value = index;
    byId("calendar").hidden = !this.view.days;
    this.heatmap = this.view.days && new Heatmap(this.view, (run) => this.pickRun(run));
    this.heatmap?.paint(null);
    this.graph = new Graph(this.view, this.camera, (id) => this.activate(id));
    this.pickRun(this.view.runs.find((run) => run.state !== "success") ?? this.view.runs[0]);
    const first =
      this.graph.nodes.get(troubleFirst(this.cards)[0]?.task_id) ?? [...this.graph.nodes.values()][0];
    if (first) this.camera.reveal(first);
  }

  pickRun(run) {
    this.run = run;
    const cards = (run?.tasks ?? []).map((place) => this.view.cards[place]);
    this.cards = new Map(cards.map((card) => [card.task_id, card]));
    this.heatmap?.mark(run);
    this.show();
  }

  /** On the map, a DAG opens its own view. */
  activate(id) {
    const index = page.views.findIndex((view) => view.node_id === id);
    if (index > 0) this.open(index);
    else this.select(id === this.selected ? null : id);
  }

  select(id) {
    this.selected = id;
    this.heatmap?.paint(id);
    this.show();
    byId("panel").scrollTop = 0;
  }

  goTo(id) {
    this.select(id);
    this.camera.reveal(this.graph.nodes.get(id));
  }

  show() {
    const [panel, node] = [byId("panel"), this.graph.nodes.get(this.selected)];
    const hadFocus = panel.contains(document.activeElement);
    this.graph.paint(this.cards, this.selected);
    refill(panel, node ? nodePanel(this, node) : viewPanel(this));
    if (hadFocus) panel.focus();
    this.search();
  }

  search() {
    const text = byId("search").value.trim();
    this.found = this.graph.search(text).map((node) => node.id);
    byId("matches").textContent =
      text && `${this.found.length} of ${this.graph.nodes.size}; Enter goes to the next`;
  }

  goToNextMatch() {
    if (this.found.length) this.goTo(this.found[(this.found.indexOf(this.selected) + 1) % this.found.length]);
  }
}

function start(viewer) {
  const on = (id, type, listener) => byId(id).addEventListener(type, listener);
  const state = page.passed ? "success" : "failed";
  filled(byId("verdict"), { "data-state": state }, [stateText(state, page.verdict)]);
  byId("airflow").textContent = page.header;
  refill(
    byId("views"),
    page.views.map(({ name, findings }, value) =>
      html("option", { value }, findings.length ? `${name} (${findings.length})` : name),
    ),
  );
  byId("views").hidden = page.views.length === 1;

  on("views", "change", ({ target }) => viewer.open(Number(target.value)));
  on("search", "input", () => viewer.search());
  on("search", "keydown", ({ key }) => key === "Enter" && viewer.goToNextMatch());
  on("zoom-in", "click", () => viewer.camera.zoom(ZOOM.step));
  on("zoom-out", "click", () => viewer.camera.zoom(1 / ZOOM.step));
  on("fit", "click", () => viewer.camera.fit());
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") viewer.select(null);
    if (event.key === "/" && event.target !== byId("search")) {
      event.preventDefault();
      byId("search").focus();
    }
  });
  viewer.open(0);
}

start(new Viewer());
