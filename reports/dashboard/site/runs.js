// All runs of every kind, with filters that are kept in the address.
"use strict";

const ROWS_AT_ONCE = 100;
const CHOICES = {
  kind: (run) => [run.kind],
  status: (run) => [run.status],
  benchmark: (run) => (run.benchmark ? [run.benchmark] : []),
  platform: (run) => run.platforms,
  signer: (run) => [run.signer?.text ?? "this installation"],
};

// Only a trial's: a qualified run's outcome is its metric.
const timing = (run) => run.status === "trial" && run.ms && `; geometric mean ${milliseconds(run.ms)} ms`;

function runsTable(runs, index, chooser = () => null) {
  const rows = runs.map((run) => [
    element("span", { class: "whole" }, chooser(run), link(pageOf(run.id), run.id)),
    element("span", { class: "whole" }, run.time),
    [element("b", {}, run.title), " ", run.label && badge("label", run.label), " ", signerBadge(run.signer)],
    run.kind,
    badge(run.status, run.status),
    element("span", { class: run.negative ? "outcome slower" : "outcome" }, run.outcome, timing(run)),
  ]);
  const disclaimers = new Set(runs.map((run) => index.disclaimers[run.disclaimer]).filter(Boolean));
  const header = ["run", "started (UTC)", "what", "kind", "status", "outcome"];
  return [table(header, rows), [...disclaimers].map((text) => note(text))];
}

function refusedFiles({ refused }) {
  if (!refused.length) return null;
  const summary = `${counted(refused.length, "stored file is", "stored files are")} edited or unreadable, and left out.`;
  const list = element("ul", {}, refused.map((text) => element("li", {}, text)));
  return element("details", { class: "warning" }, element("summary", {}, summary), list);
}

function matches(run, wanted) {
  const text = [run.id, run.title, run.label, run.outcome].join(" ").toLowerCase();
  const words = (wanted.get("search") ?? "").toLowerCase().split(/\s+/);
  const day = run.time.slice(0, 10);
  return (
    words.every((word) => text.includes(word)) &&
    Object.entries(CHOICES).every(([name, of]) => !wanted.get(name) || of(run).includes(wanted.get(name))) &&
    day >= (wanted.get("from") || day) &&
    day <= (wanted.get("to") || day)
  );
}

function runsView(index, wanted) {
  const [list, choice] = [element("div", {}), element("p", { class: "choice", "aria-live": "polite" })];
  const chosen = index.runs.filter((run) => run.id === wanted.get("with"));
  let most = ROWS_AT_ONCE;

  function showChoice() {
    const [a, b] = chosen.toSorted((one, other) => index.runs.indexOf(other) - index.runs.indexOf(one));
    const both = b && element("a", { href: address("compare", { a: a.id, b: b.id }), class: "button" }, "Side by side");
    const prompt = a ? `Tick a run to see beside ${a.id}.` : "Tick two runs to see them side by side.";
    choice.replaceChildren(...(both ? [both, ` ${a.id} and ${b.id}`] : [prompt]));
    for (const box of list.querySelectorAll("input")) box.checked = chosen.some((run) => run.id === box.value);
  }

  function chooser(run) {
    const change = () => {
      if (chosen.includes(run)) chosen.splice(chosen.indexOf(run), 1);
      else if (chosen.push(run) > 2) chosen.shift();
      showChoice();
    };
    return element("input", { type: "checkbox", value: run.id, "aria-label": `Choose ${run.id}`, change });
  }

  function showRuns() {
    const found = index.runs.filter((run) => matches(run, wanted));
    const more = element("button", { click: () => ((most *= 3), showRuns()) }, "Show more");
    const count = note(`${found.length.toLocaleString("en")} of ${counted(index.runs.length, "run")}, the newest first.`);
    const rows = found.length > 0 && runsTable(found.slice(0, most), index, chooser);
    list.replaceChildren(...present([count, rows, found.length > most && more]));
    showChoice();
  }

  function filter(name, tag, attributes, ...options) {
    const input = ({ target }) => {
      if (target.value) wanted.set(name, target.value);
      else wanted.delete(name);
      history.replaceState(null, "", address("runs", wanted));
      showRuns();
    };
    const control = element(tag, { ...attributes, name, input }, options);
    control.value = wanted.get(name) ?? "";
    return element("label", { class: name }, name, control);
  }

  const selects = Object.entries(CHOICES).map(([name, of]) => {
    const values = [...new Set(index.runs.flatMap(of))].sort().map((value) => element("option", { value }, value));
    return filter(name, "select", {}, element("option", { value: "" }, "all"), values);
  });
  const search = filter("search", "input", { type: "search", placeholder: "id, version, label" });
  const days = ["from", "to"].map((name) => filter(name, "input", { type: "date" }));
  showRuns();
  const filters = element("div", { class: "filters" }, search, selects, days);
  return [element("h1", {}, "Runs"), refusedFiles(index), filters, choice, list];
}

// A flow run links here, because its page may not have been written yet.
function runView(index, wanted) {
  const run = index.runs.find(({ id }) => id === wanted.get("id"));
  if (run) return location.replace(pageOf(run.id));
  const why = "serve adds a run once no other is being timed. Reload this page in a moment.";
  return [element("h1", {}, `Run ${wanted.get("id")} is not in this dashboard`), note(why), refusedFiles(index)];
}
