// The scripts of this folder are joined into one module, in the order that document.py lists.

const byId = (id) => document.getElementById(id);
const page = JSON.parse(byId("data").textContent);

/** Children that are strings become text nodes, so nothing in the data is ever read as markup. */
function filled(element, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS(byId("graph").namespaceURI, tag), attributes, children);
}

function refill(element, ...children) {
  element.replaceChildren();
  filled(element, {}, children);
}

const WORST_FIRST = ["failed", "upstream_failed", "unknown", "running", "none", "skipped", "success"];
const gravity = (state) => WORST_FIRST.length - WORST_FIRST.indexOf(state);

function stateText(state, words = state) {
  return `${page.symbols[state]} ${words}`;
}

function chip(state, words = state) {
  return html("span", { class: "chip", "data-state": state }, stateText(state, words));
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
