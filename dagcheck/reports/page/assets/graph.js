// The graph, and the camera that pans and zooms over it.

const ZOOM = { least: 0.02, legible: 0.5, readable: 0.8, fitted: 1.2, most: 3, step: 1.3 };
const PAN_KEYS = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };

class Camera {
  x = 0;
  y = 0;
  scale = 1;
  extent = { width: 0, height: 0 };

  constructor(frame, scene) {
    Object.assign(this, { frame, scene });
    filled(frame, {
      onpointermove: (event) => event.buttons === 1 && this.drag(event),
      onwheel: (event) => this.wheel(event),
      onkeydown: (event) => this.press(event),
    });
  }

  drag({ movementX, movementY, pointerId }) {
    // Once captured, the pointer no longer clicks the node that it started on.
    if (Math.hypot(movementX, movementY) > 2) this.frame.setPointerCapture(pointerId);
    this.pan(movementX, movementY);
  }

  wheel(event) {
    event.preventDefault();
    const { left, top } = this.frame.getBoundingClientRect();
    this.zoom(2 ** (-event.deltaY / 400), event.clientX - left, event.clientY - top);
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in PAN_KEYS) this.pan(...PAN_KEYS[event.key]);
    else if (event.key === "+" || event.key === "=") this.zoom(ZOOM.step);
    else if (event.key === "-") this.zoom(1 / ZOOM.step);
    else if (event.key === "0") this.fit();
    else return;
    event.preventDefault();
  }

  pan(right, down) {
    this.x += right;
    this.y += down;
    this.scene.setAttribute("transform", `translate(${this.x} ${this.y}) scale(${this.scale})`);
  }

  zoom(factor, x = this.frame.clientWidth / 2, y = this.frame.clientHeight / 2) {
    const ratio = Math.min(Math.max(this.scale * factor, ZOOM.least), ZOOM.most) / this.scale;
    this.scale *= ratio;
    this.pan((x - this.x) * (1 - ratio), (y - this.y) * (1 - ratio));
  }

  centre({ x, y }, scale) {
    this.scale = scale;
    this.pan(
      this.frame.clientWidth / 2 - x * scale - this.x,
      this.frame.clientHeight / 2 - y * scale - this.y,
    );
  }

  fit() {
    const { width, height } = this.extent;
    const room = Math.min(this.frame.clientWidth / (width + 60), this.frame.clientHeight / (height + 60));
    this.centre({ x: width / 2, y: height / 2 }, Math.min(room, ZOOM.fitted));
  }

  /** It moves only if the node is out of sight, or too small to read. */
  reveal(node) {
    const [x, y] = [this.x + node.x * this.scale, this.y + node.y * this.scale];
    const inSight = x > 0 && y > 0 && x < this.frame.clientWidth && y < this.frame.clientHeight;
    if (!inSight || this.scale < ZOOM.legible) this.centre(node, Math.max(this.scale, ZOOM.readable));
  }
}

class Graph {
  constructor(view, camera, onSelect) {
    const outcomes = new Map();
    for (const [id, cards] of grouped(view.cards, (card) => card.task_id)) {
      outcomes.set(id, new Set(cards.map((card) => stateText(card.state, card.outcome))));
    }
    const layout = layOut(view.picture, outcomes);
    const flagged = new Set(view.findings.map((finding) => finding.task_id));
    for (const other of page.views) if (other.findings.length) flagged.add(other.node_id);
    Object.assign(this, { camera, edges: layout.edges, isEdgeless: layout.isEdgeless });
    this.nodes = new Map(layout.nodes.map((node) => [node.id, node]));
    for (const node of layout.nodes) node.element = this.drawNode(node, flagged.has(node.id), onSelect);
    for (const edge of layout.edges) edge.element = this.drawEdge(edge);
    refill(
      camera.scene,
      layout.groups.map(drawGroup),
      [...layout.edges, ...layout.nodes].map((each) => each.element),
    );
    camera.extent = layout;
    camera.fit();
  }

  drawNode(node, hasFindings, onSelect) {
    const { x, y, width, height } = node;
    const row = (name, down, text) => svg("text", { class: name, x: NODE.padding, y: down }, text);
    node.outcome = row("outcome", 53);
    return svg(
      "g",
      {
        class: `node ${node.kind}`,
        transform: `translate(${x - width / 2} ${y - height / 2})`,
        "data-id": node.id,
        role: "button",
        tabindex: 0,
        onclick: () => onSelect(node.id),
        onkeydown: ({ key }) => (key === "Enter" || key === " ") && onSelect(node.id),
        onfocus: ({ target }) => target.matches(":focus-visible") && this.camera.reveal(node),
      },
      svg("title", {}, `${node.id}\n${node.detail}`),
      svg("rect", { width, height, rx: node.kind === "asset" ? height / 2 : 8 }),
      node.kind === "branch" &&
        svg("path", { class: "fork", d: `M${width} ${height / 2 - 7}l7 7l-7 7l-7-7z` }),
      row("label", 21, clipped(node.label)),
      row("detail", 36, clipped(node.detail)),
      node.outcome,
      hasFindings &&
        svg(
          "g",
          { class: "flag", transform: `translate(${width - 6} 2)` },
          svg("circle", { r: 9 }),
          svg("text", { y: 4 }, "!"),
        ),
    );
  }

  drawEdge(edge) {
    const d = route(edge, this.nodes.get(edge.source), this.nodes.get(edge.target));
    const label = edge.label && svg("text", { x: edge.x, y: edge.y - 6 }, clipped(edge.label));
    return svg("g", { class: `edge ${edge.kind}` }, svg("path", { d }), label);
  }

  /** `cards` has the tasks of the run that is shown, by id. */
  paint(cards, selected) {
    for (const { id, element, outcome } of this.nodes.values()) {
      const card = cards.get(id);
      element.dataset.state = card?.state ?? "";
      element.setAttribute("aria-pressed", id === selected);
      element.setAttribute("aria-label", card ? `${id}: ${card.outcome}` : id);
      outcome.textContent = card ? clipped(stateText(card.state, card.outcome)) : "";
    }
    for (const { source, target, element } of this.edges) {
      element.classList.toggle("near", source === selected || target === selected);
      element.classList.toggle(
        "idle",
        [source, target].some((id) => cards.get(id)?.state === "skipped"),
      );
    }
  }

  /** Fades the nodes whose id, operator and state all lack the text, and gives the others. */
  search(text) {
    return [...this.nodes.values()].filter(({ id, detail, element }) => {
      const matches = `${id} ${detail} ${element.dataset.state}`.toLowerCase().includes(text.toLowerCase());
      element.classList.toggle("faded", !matches);
      return matches;
    });
  }
}

function drawGroup({ x, y, width, height, label }) {
  return svg(
    "g",
    { class: "group", transform: `translate(${x - width / 2} ${y - height / 2})` },
    svg("rect", { width, height, rx: 12 }),
    svg("text", { x: 10, y: 15 }, clipped(label)),
  );
}

function route({ points, label, y }, from, to) {
  if (from === to) {
    const bottom = from.y + from.height / 2;
    return `M${from.x + 16} ${bottom}C${from.x + 30} ${y - 14} ${from.x - 30} ${y - 14} ${from.x - 16} ${bottom}`;
  }
  if (from.x > to.x) return `M${points.map((point) => [point.x, point.y]).join("L")}`;
  const unused = label ? 1 : 2; // the points nearest the ends would cramp the curve
  const start = { x: from.x + from.width / 2, y: from.y };
  const end = { x: to.x - to.width / 2, y: to.y };
  return flowing([start, ...points.slice(unused, -unused), end]);
}

/** A curve that passes each point from left to right. */
function flowing([start, ...rest]) {
  const curves = rest.map(({ x, y }, index) => {
    const before = rest[index - 1] ?? start;
    const middle = (before.x + x) / 2;
    return `C${middle} ${before.y} ${middle} ${y} ${x} ${y}`;
  });
  return `M${start.x} ${start.y}${curves.join("")}`;
}
