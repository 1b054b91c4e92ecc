// What every view uses. All text enters the page as text nodes, never as markup.
"use strict";

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== null && value !== false) node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

const ONE_DECIMAL = { minimumFractionDigits: 1, maximumFractionDigits: 1 };
const present = (nodes) => nodes.flat(Infinity).filter(Boolean);
const element = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const link = (href, ...children) => element("a", { href }, children);
const note = (...children) => element("p", { class: "note" }, children);
const warning = (...children) => element("p", { class: "warning" }, children);
const badge = (tone, text) => element("span", { class: `badge ${tone}` }, text);
const address = (view, parameters) => `#${view}?${new URLSearchParams(parameters)}`;
const pageOf = (id) => `dashboard/runs/${id}.html`;
const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
const milliseconds = (ms) => (ms < 1 ? ms.toPrecision(3) : ms.toLocaleString("en", ONE_DECIMAL));
const percent = (ratio) => (ratio - 1).toLocaleString("en", { style: "percent", signDisplay: "always" });
const signerBadge = (signer) => signer && badge(signer.known ? "" : "trial", signer.text);

// On a phone, each row of a table that is not `compact` becomes a block.
function table(header, rows, { numeric = [], compact = false } = {}) {
  const cells = (tag, row) => row.map((cell, at) => element(tag, { class: numeric.includes(at) && "number" }, cell));
  const head = element("thead", {}, element("tr", {}, cells("th", header)));
  const body = element("tbody", {}, rows.map((row) => element("tr", {}, cells("td", row))));
  return element("table", { class: compact ? "compact" : "stacking" }, head, body);
}

// A page that is opened from disk may not fetch a file, but it may run a script. Each data file calls `received`.
const files = new Map();
const received = (name, data) => files.set(name, data);

function load(name) {
  if (files.has(name)) return Promise.resolve(files.get(name));
  return new Promise((resolve, reject) => {
    const done = () => (files.has(name) ? resolve(files.get(name)) : reject(new Error(`Cannot read ${name}.js.`)));
    document.head.append(element("script", { src: `dashboard/${name}.js`, load: done, error: done }));
  });
}
