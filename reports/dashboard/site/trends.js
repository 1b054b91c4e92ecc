// Whether things got slower: all series at a glance, and one series with each of its queries.
"use strict";

const CARDS_AT_ONCE = 24;
const LATEST_LISTED = 10;
const SUSPECT = "A step may be noise until an interleaved rerun, with benchgate regress, confirms it.";

const gotSlower = (trend) => trend.slowdown > 1;

function stepText(trend, index) {
  const step = trend.steps.at(-1);
  if (!step) return trend.times.length < index.fewest_runs ? "too few runs to find a step" : "no step";
  const rerun = step.rerun ? `; rerun: ${step.rerun.verdict}` : "";
  const latest = `${percent(step.ratio)} since ${step.day}${rerun}`;
  const text = step.net === step.ratio ? latest : `${percent(step.net)} in all, with ${latest}`;
  return element("b", { class: gotSlower(trend) ? "slower" : "faster" }, text);
}

function card(href, title, trend, runs, index, ...lines) {
  const latest = element("span", { class: "whole" }, `latest ${milliseconds(trend.times.at(-1))} ms`);
  const chart = runs.length > 1 && trendChart(runs, trend.times, trend.steps);
  const finding = element("p", {}, stepText(trend, index), "; ", latest);
  const tone = gotSlower(trend) ? "card alarm" : "card";
  return element("a", { href, class: tone }, element("h3", {}, title), finding, chart, lines);
}

function slowerQueries(queries) {
  const named = queries.slice(0, 4).map(([name, ratio]) => `${name} ${percent(ratio)}`);
  return `Slower: ${named.join(", ")}${queries.length > 4 ? ` and ${queries.length - 4} more` : ""}`;
}

function seriesCards(all, index) {
  const waiting = all.toSorted((one, other) => other.suite.slowdown - one.suite.slowdown);
  const [grid, more] = [element("div", { class: "cards" }), element("button", { click: showMore }, "Show more")];
  function showMore() {
    for (const series of waiting.splice(0, CARDS_AT_ONCE)) {
      const title = [series.title, " ", signerBadge(series.signer)];
      const queries = series.slower_queries.length > 0 && note(slowerQueries(series.slower_queries));
      const about = note(`${counted(series.total, "run")}, to ${series.runs.at(-1).time.slice(0, 10)}; ${series.where}`);
      grid.append(card(address("series", { id: series.id }), title, series.suite, series.runs, index, queries, about));
    }
    more.hidden = !waiting.length;
  }
  showMore();
  return [grid, more];
}

function headline(all, index) {
  const slower = all.filter(({ suite }) => gotSlower(suite)).length;
  if (slower) return `${slower} of ${counted(all.length, "series", "series")} got slower`;
  if (all.every(({ total }) => total < index.fewest_runs)) return "Too few runs to tell whether anything got slower";
  return all.some((series) => series.slower_queries.length) ? "No series got slower as a whole" : "No series got slower";
}

function trendsView(index) {
  const [own, others] = [index.series.filter(({ signer }) => !signer), index.series.filter(({ signer }) => signer)];
  const latest = index.runs.find(({ signer }) => !signer);
  const failed = latest && (latest.status === "rejected" || latest.negative);
  const method = `Geometric means of the queries' times, in milliseconds, over the latest ${index.window} runs. ${SUSPECT}`;
  const elsewhere = others.length > 0 && `Imported runs: ${headline(others, index).toLowerCase()}`;
  const nothing = index.runs.length ? "No stored run has timings" : "No run has been stored yet";
  return [
    element("h1", {}, own.length ? headline(own, index) : elsewhere || nothing),
    failed && warning("The latest run, ", link(pageOf(latest.id), latest.title), `, ended with: ${latest.outcome}.`),
    refusedFiles(index),
    index.series.length > 0 && note(method),
    own.length > 0 && [seriesCards(own, index), elsewhere && element("h2", {}, elsewhere)],
    elsewhere && seriesCards(others, index),
    index.runs.length > 0 && [element("h2", {}, "Latest runs"), runsTable(index.runs.slice(0, 5), index)],
  ];
}

// The chart as a table, which has room for every caption, and links. Of older runs it lists those at which something changed.
function events(runs, { times, steps }) {
  const rows = runs.flatMap((run, at) => {
    const [before, step] = [runs[at - 1], steps.find(({ after }) => after === run.id)];
    const what = present([
      step && element("b", { class: step.ratio > 1 ? "slower" : "faster" }, `step of ${percent(step.ratio)} `),
      step?.rerun && [link(pageOf(step.rerun.run_id), `rerun: ${step.rerun.verdict}`), " "],
      before && before.version !== run.version && `version ${before.version} to ${run.version} `,
      before && before.method !== run.method && `method version ${before.method} to ${run.method} `,
      run.label && badge("label", run.label),
    ]);
    const beside = before && link(address("compare", { a: step?.before ?? before.id, b: run.id }), "beside the run before");
    const time = times[at] && element("span", { class: "whole" }, `${milliseconds(times[at])} ms`);
    const listed = what.length > 0 || at >= runs.length - LATEST_LISTED;
    return listed ? [[run.time, time, what, link(pageOf(run.id), run.id), beside]] : [];
  });
  const latest = rows.reverse().slice(0, ROWS_AT_ONCE);
  return table(["started (UTC)", "time", "what changed", "run", ""], latest, { numeric: [1] });
}

async function seriesView(index, wanted) {
  const asked = wanted.get("id") ?? index.runs.find(({ id }) => id === wanted.get("run"))?.series;
  const known = index.series.find(({ id }) => id === asked);
  if (!known) return element("h1", {}, "There is no such series in this dashboard");
  const series = await load(`series/${known.id}`);
  const [query, all] = [series.queries.find(({ name }) => name === wanted.get("query")), wanted.has("all")];
  const cut = (values) => (all ? values : values.slice(-index.window));
  const shown = (trend) => ({ ...trend, times: cut(trend.times) });
  const to = (name, whole = all) => address("series", { id: known.id, ...(name && { query: name }), ...(whole && { all: 1 }) });
  const [runs, trend] = [cut(series.runs), shown(query ?? series.suite)];
  const other = link(to(query?.name, !all), all ? `Show the latest ${index.window}.` : `Show all ${known.total}.`);
  const slowerFirst = series.queries.toSorted((one, another) => another.slowdown - one.slowdown);
  return [
    element("h1", {}, query && `${query.name} in `, known.title, " ", signerBadge(known.signer)),
    known.signer?.known === false && warning("These runs have an unknown signer. Anyone can make a key."),
    element("p", { class: "finding" }, stepText(trend, index), query && [". ", link(to(null), "Back to the whole series")]),
    series.warnings.map((text) => warning(text)),
    trendChart(runs, trend.times, trend.steps, { large: true }),
    note(
      `${query ? "The query's time" : "The geometric mean of the queries' times"} in milliseconds, on ${known.where}. `,
      `Versions are marked in grey, and labels in purple. Each point opens its run. ${SUSPECT} `,
      known.total > index.window && [`Steps are looked for in the latest ${index.window} runs. `, other],
    ),
    events(runs, trend),
    element("h2", {}, "Queries"),
    element("div", { class: "cards small" }, slowerFirst.map((each) => card(to(each.name), each.name, shown(each), runs, index))),
  ];
}
