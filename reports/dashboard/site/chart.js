// A trend: one point for each run, in the order of the runs, with its steps, versions and labels.
"use strict";

const LEAST_RANGE = 1.2; // of the axis, so that noise is not drawn as if it were a change
const FLATTENS = 30; // a time so many times the median gets a logarithmic axis
const MOST_DOTS = 200;
const LETTER_WIDTH = 6.5;

const shape = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// `times` has a null for a run without that query. The chart is drawn again whenever its width changes.
function trendChart(runs, times, steps, { large = false } = {}) {
  const box = element("div", { class: large ? "chart large" : "chart" });
  const draw = () => box.replaceChildren(drawn(runs, times, steps, box.clientWidth, box.clientHeight, large));
  new ResizeObserver(draw).observe(box);
  return box;
}

function drawn(runs, times, steps, width, height, large) {
  const points = times.map((ms, at) => ({ ms, at, run: runs[at] })).filter(({ ms }) => ms !== null);
  const sorted = points.map(({ ms }) => ms).sort((a, b) => a - b);
  const scale = sorted.at(-1) > FLATTENS * sorted[(sorted.length - 1) >> 1] ? Math.log10 : (ms) => ms;
  const ticks = scale === Math.log10 ? powersOfTen(sorted[0], sorted.at(-1)) : ticksFor(sorted, large ? 5 : 2);
  const tickText = (tick) => tick.toLocaleString("en", { maximumSignificantDigits: 4 });
  const left = 10 + LETTER_WIDTH * Math.max(...ticks.map((tick) => tickText(tick).length));
  const [right, top, bottom] = [width - 4, large ? 54 : 18, height - (large ? 24 : 8)];
  const x = (at) => left + ((at + 0.5) / runs.length) * (right - left);
  const y = (ms) => bottom - ((scale(ms) - scale(ticks[0])) / (scale(ticks.at(-1)) - scale(ticks[0]))) * (bottom - top);
  const rule = (at, from, tone) => shape("line", { x1: x(at), x2: x(at), y1: from, y2: bottom, class: tone });
  const [versionRow, labelRow, stepRow, dateRow] = [11, 27, top - 6, height - 6].map((row) => captions(row, right));
  const versions = runs.map((run, at) => ({ run, at })).filter(({ run, at }) => run.version !== runs[at - 1]?.version);
  const labelled = points.filter(({ run }) => run.label);
  const stepAt = (step) => runs.findIndex((run) => run.id === step.after) - 0.5;
  const dot = ({ run, at, ms }) => {
    const about = [`${milliseconds(ms)} ms`, run.time, run.version, run.label].filter(Boolean).join(", ");
    const circle = shape("circle", { cx: x(at), cy: y(ms), r: large ? 3.5 : 2, class: run.label ? "labelled" : "dot" });
    return large ? shape("a", { href: pageOf(run.id) }, shape("title", {}, about), circle) : circle;
  };
  const summary = `${counted(points.length, "run")} and ${counted(steps.length, "step")}, in milliseconds`;
  return shape(
    "svg",
    { width, height, role: large ? "group" : "img", "aria-label": summary },
    ticks.map((tick) => [
      shape("line", { x1: left, x2: right, y1: y(tick), y2: y(tick), class: "grid" }),
      shape("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, tickText(tick)),
    ]),
    versions.slice(1).slice(-MOST_DOTS).map(({ at }) => rule(at - 0.5, large ? 2 : top, "version")),
    large && versions.reverse().map(({ run, at }) => versionRow(x(at - 0.5), run.version, "")),
    large && labelled.reverse().map(({ run, at }) => {
      const caption = labelRow(x(at), run.label, "label");
      return caption && [caption, rule(at, 18, "label")];
    }),
    steps.toReversed().map((step) => {
      const [at, tone] = [stepAt(step), step.ratio > 1 ? "slower" : "faster"];
      return at > 0 && [rule(at, top - 16, tone), stepRow(x(at), percent(step.ratio), tone)];
    }),
    large && points.toReversed().map(({ run, at }) => dateRow(x(at), run.time.slice(0, 10), "", 40, true)),
    shape("polyline", { points: points.map(({ at, ms }) => `${x(at)},${y(ms)}`).join(" ") }),
    points.filter(({ run }) => points.length <= (large ? MOST_DOTS : 12) || (large && run.label)).map(dot),
  );
}

// Writes captions in one row, from right to left, and leaves out any that would run into the one before.
function captions(y, right) {
  let free = Infinity;
  return (x, whole, tone, gap = 8, centred = false) => {
    const text = whole.length > 24 ? `${whole.slice(0, 23)}…` : whole;
    const width = LETTER_WIDTH * text.length;
    const start = Math.min(centred ? x - width / 2 : x + 4, right - width);
    if (start + width + gap > free || start < 0) return null;
    free = start;
    return shape("text", { x: start, y, class: tone }, text);
  };
}

function powersOfTen(least, most) {
  const first = Math.floor(Math.log10(least));
  return Array.from({ length: Math.ceil(Math.log10(most)) - first + 1 }, (_, at) => 10 ** (first + at));
}

function ticksFor(sorted, count) {
  const [least, most] = [sorted[0], sorted.at(-1)];
  const margin = Math.sqrt(Math.max(1, (LEAST_RANGE * least) / most));
  const [low, high] = [least / margin, most * margin];
  const power = 10 ** Math.floor(Math.log10((high - low) / count));
  const step = power * [1, 2, 5, 10].find((times) => times * power * count >= high - low);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, at) => (first + at) * step);
}
