// Show the view that the address names, such as #runs?platform=duckdb.
"use strict";

const VIEWS = new Map([["runs", runsView], ["run", runView], ["series", seriesView], ["compare", compareView]]);

async function show() {
  const asked = location.hash;
  const [name, parameters] = asked.slice(1).split("?");
  let content;
  try {
    const index = await load("index");
    const view = await (VIEWS.get(name) ?? trendsView)(index, new URLSearchParams(parameters));
    content = [view, element("footer", {}, note(`Updated ${index.updated} UTC.`))];
  } catch (error) {
    content = [warning(`${error.message} Write the dashboard again with benchgate dashboard.`)];
  }
  if (asked !== location.hash) return;
  document.querySelector("main").replaceChildren(...present(content));
  document.title = `${document.querySelector("h1")?.textContent ?? ""} - benchgate`;
  scrollTo(0, 0);
}

addEventListener("hashchange", show);
show();
