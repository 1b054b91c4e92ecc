// Two runs side by side. Each run's file says what work it did and under which conditions, in the words of `compare`.
"use strict";

const valueIn = (pairs, name) => pairs.find(([key]) => key === name)?.[1];
const differing = (ours, theirs) => ours.filter(([name, value]) => valueIn(theirs, name) !== value);
const shortened = (text) => (text.length > 60 ? `${text.slice(0, 59)}…` : text);

function whyNotComparable(a, b) {
  if (a.refusal || b.refusal) return a.refusal || b.refusal;
  const aspects = differing(a.work, b.work).filter(([name]) => valueIn(b.work, name) !== undefined);
  const listed = aspects.map(([name, value]) => `${name} (${shortened(value)} against ${shortened(valueIn(b.work, name))})`);
  const onlyQueries = aspects.length === 1 && aspects[0][0] === "queries";
  const keptGoing = onlyQueries ? " If one was run with --keep-going, benchgate compare takes the queries that both passed." : "";
  return listed.length > 0 && `They differ in ${listed.join("; ")}.${keptGoing}`;
}

function ratioBar(ratio, widest) {
  const reach = (40 * Math.abs(Math.log2(ratio))) / widest;
  const bar = shape("rect", { x: ratio > 1 ? 40 : 40 - reach, y: 2, width: reach, height: 10 });
  return shape("svg", { viewBox: "0 0 80 14", preserveAspectRatio: "none", class: "ratio", "aria-hidden": true }, bar, shape("line", { x1: 40, x2: 40, y2: 14 }));
}

function figuresTable(a, b) {
  const rows = a.figures.flatMap((ours) => {
    const theirs = b.figures.find(({ name }) => name === ours.name);
    const ratio = theirs && ours.time && theirs.time ? theirs.time / ours.time : null;
    return theirs ? [{ texts: [ours.name, ours.text, theirs.text], ratio }] : [];
  });
  const widest = Math.max(1, ...rows.map(({ ratio }) => Math.abs(Math.log2(ratio ?? 1))));
  const cells = rows.map(({ texts, ratio }) => [...texts, ratio?.toFixed(2), ratio && ratioBar(ratio, widest)]);
  return table(["", "A", "B", rows.some(({ ratio }) => ratio) && "B / A", ""], cells, { numeric: [1, 2, 3], compact: true });
}

async function compareView(index, wanted) {
  const runs = ["a", "b"].map((side) => index.runs.find(({ id }) => id === wanted.get(side)));
  if (runs.includes(undefined)) return [element("h1", {}, "These two runs are not both in this dashboard"), refusedFiles(index)];
  const [a, b] = await Promise.all(runs.map(({ id }) => load(`runs/${id}`)));
  const refusal = whyNotComparable(a, b);
  const named = runs.map((run, at) =>
    element(
      "div",
      {},
      element("h3", {}, `${"AB"[at]}: `, link(pageOf(run.id), run.title)),
      element("p", {}, badge(run.status, run.status), ` ${run.time} UTC `, run.label && badge("label", run.label), " ", signerBadge(run.signer)),
    ),
  );
  const figures = () => [
    differing(a.conditions, b.conditions).map(([text]) => warning(text)),
    [...new Set([...a.warnings, ...b.warnings])].map((text) => {
      const whose = [a, b].map((side, at) => side.warnings.includes(text) && "AB"[at]).filter(Boolean);
      return warning(`${whose.join(" and ")}: ${text}`);
    }),
    figuresTable(a, b),
    note(a.figures.some(({ time }) => time) && "A ratio above 1 means that B took longer. ", "A difference may be noise. For intervals and a finding, run:"),
    element("pre", {}, `benchgate compare ${runs[0].id} ${runs[1].id}`),
  ];
  return [
    element("h1", {}, refusal ? "These runs cannot be compared" : "Two runs side by side"),
    element("div", { class: "pair" }, named),
    note(link(address("compare", { a: runs[1].id, b: runs[0].id }), "Swap A and B")),
    refusal ? warning(refusal) : figures(),
    element("h2", {}, "Their reports"),
    element("div", { class: "pair" }, runs.map((run) => element("iframe", { src: `${pageOf(run.id)}#framed`, title: run.title }))),
  ];
}
