// Two runs side by side. Each run's file says what work it did and under which conditions, in the words of `compare`.
"use strict";

const valueIn = (pairs, name) => pairs.find(([key]) => key === name)?.[1];
const differing = (ours, theirs) => ours.filter(([name, value]) => valueIn(theirs, name) !== value);
const MOST_CHANGES = 500;

function whyNoFigures(a, b) {
  if (a.refusal || b.refusal) return a.refusal || b.refusal;
  const aspects = differing(a.work, b.work).filter(([name]) => name !== a.made_of && valueIn(b.work, name) !== undefined);
  const listed = aspects.map(([name, value]) => `${name} (${value} against ${valueIn(b.work, name)})`);
  if (listed.length) return `They differ in ${listed.join("; ")}.`;
  return !paired(a.parts, b.parts).length && `They have no ${a.made_of} in common.`;
}

function paired(ours, theirs) {
  const byKey = new Map(theirs.map((each) => [each.key || each.name, each]));
  return ours.map((each) => [each, byKey.get(each.key || each.name)]).filter(([, other]) => other);
}

// Where the runs share only some queries, their own geometric means are of different work.
function sharedMean(pairs) {
  const timed = pairs.filter((pair) => pair.every(({ time }) => time));
  const name = `geometric mean of ${counted(timed.length, "query", "queries")}`;
  const mean = (side) => Math.exp(timed.reduce((sum, pair) => sum + Math.log(pair[side].time), 0) / timed.length);
  return timed.length ? [[0, 1].map(mean).map((time) => ({ name, time, text: `${milliseconds(time)} ms` }))] : [];
}

function ratioBar(ratio, widest) {
  const reach = (40 * Math.abs(Math.log2(ratio))) / widest;
  const bar = shape("rect", { x: ratio > 1 ? 40 : 40 - reach, y: 2, width: reach, height: 10 });
  return shape("svg", { viewBox: "0 0 80 14", preserveAspectRatio: "none", class: "ratio", "aria-hidden": true }, bar, shape("line", { x1: 40, x2: 40, y2: 14 }));
}

function figuresTable(pairs) {
  const rows = pairs.map(([ours, theirs]) => ({
    texts: [ours.name, ours.text, theirs.text],
    ratio: ours.time && theirs.time ? theirs.time / ours.time : null,
  }));
  const widest = Math.max(1, ...rows.map(({ ratio }) => Math.abs(Math.log2(ratio ?? 1))));
  const cells = rows.map(({ texts, ratio }) => [...texts, ratio?.toFixed(2), ratio && ratioBar(ratio, widest)]);
  return table(["", "A", "B", rows.some(({ ratio }) => ratio) && "B / A", ""], cells, { numeric: [1, 2, 3], compact: true });
}

// The queries of two checks, or the cases of two agent runs: the worse ones first, then the better ones.
function changes(pairs, { made_of, changes: named, better_and_worse: [better, worse] }) {
  const changeOf = ([ours, theirs]) => {
    if (named.length) return valueIn(named, `${ours.text} ${theirs.text}`);
    if (theirs.best < ours.score) return worse;
    if (theirs.score > ours.best) return better;
    return ours.score !== theirs.score || ours.best !== theirs.best ? "changed" : ours.best === 0 && "still failing";
  };
  const groups = [worse, better, "changed", "still failing"].map((word) => [word, pairs.filter((pair) => changeOf(pair) === word)]);
  const said = (word) => element("span", { class: { [worse]: "slower whole", [better]: "faster whole" }[word] ?? null }, word);
  const rows = groups.flatMap(([word, own]) => own.map(([ours, theirs]) => [ours.name, ours.text, theirs.text, word]));
  const shown = rows.slice(0, MOST_CHANGES).map((row) => [...row.slice(0, 3), said(row[3])]);
  const counts = groups.slice(0, 2).map(([word, own]) => `${own.length.toLocaleString("en")} ${word}`);
  return [
    element("p", { class: "finding" }, `From A to B: ${counts.join(", ")}.`),
    rows.length > 0 && table([made_of, "A", "B", "change"], shown, { numeric: [1, 2], compact: true }),
    rows.length > MOST_CHANGES && note(`These are the first ${MOST_CHANGES} of ${rows.length.toLocaleString("en")}.`),
  ];
}

function comparison(a, b, runs) {
  const pairs = paired(a.parts, b.parts);
  const whole = [a, b].every(({ parts }) => parts.length === pairs.length);
  const overall = whole ? paired(a.figures, b.figures) : sharedMean(pairs);
  const scored = a.changes.length > 0 || pairs.some((pair) => pair.some((each) => "score" in each));
  const shared = `A has ${a.parts.length} ${a.made_of}, and B has ${b.parts.length}. This page compares the ${pairs.length} in both.`;
  const more = valueIn(a.work, a.made_of) === valueIn(b.work, a.made_of);
  return [
    !whole && warning(shared),
    differing(a.conditions, b.conditions).map(([text]) => warning(text)),
    [...new Set([...a.warnings, ...b.warnings])].map((text) => {
      const whose = [a, b].map((side, at) => side.warnings.includes(text) && "AB"[at]).filter(Boolean);
      return warning(`${whose.join(" and ")}: ${text}`);
    }),
    scored ? [changes(pairs, a), whole && figuresTable(overall)] : figuresTable([...overall, ...pairs]),
    note(
      !scored && "A ratio above 1 means that B took longer. ",
      "A difference may be noise. For a finding, ",
      more ? "run:" : `make both runs on the same ${a.made_of}, and give their ids to benchgate compare.`,
    ),
    more && element("pre", {}, `benchgate compare ${runs[0].id} ${runs[1].id}`),
  ];
}

async function compareView(index, wanted) {
  const runs = ["a", "b"].map((side) => index.runs.find(({ id }) => id === wanted.get(side)));
  if (runs.includes(undefined)) return [element("h1", {}, "These two runs are not both in this dashboard"), refusedFiles(index)];
  const [a, b] = await Promise.all(runs.map(({ id }) => load(`runs/${id}`)));
  const refusal = whyNoFigures(a, b);
  const named = runs.map((run, at) =>
    element(
      "div",
      {},
      element("h3", {}, `${"AB"[at]}: `, link(pageOf(run.id), run.title)),
      element("p", {}, badge(run.status, run.status), ` ${run.time} UTC `, run.label && badge("label", run.label), " ", signerBadge(run.signer)),
    ),
  );
  return [
    element("h1", {}, "Two runs side by side"),
    element("div", { class: "pair" }, named),
    note(link(address("compare", { a: runs[1].id, b: runs[0].id }), "Swap A and B")),
    refusal ? warning(`Their figures cannot be compared. ${refusal}`) : comparison(a, b, runs),
    element("h2", {}, "Their reports"),
    element("div", { class: "pair" }, runs.map((run) => element("iframe", { src: `${pageOf(run.id)}#framed`, title: run.title }))),
  ];
}
