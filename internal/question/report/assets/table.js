// Fills, sorts and searches the table of jobs.
"use strict";

/** @typedef {{title: string, value: (job: Job) => number | string, show: (job: Job) => string, text?: boolean}} Column */

/** @type {(title: string, value: (job: Job) => number) => Column} A count of 0 is one that is not known. */
const counted = (title, value) => ({ title, value, show: (job) => (value(job) ? number(value(job)) : "?") });

/** @type {(job: Job) => string} */
function durationOf(job) {
  if (!job.atLeast) return duration(job.micros / 1e6);
  return job.micros ? `≥ ${duration(job.micros / 1e6, Math.floor)}` : "unknown";
}

const largestColumn = counted(`Largest ${facts.stage}`, (job) => job.largest.submits);
const groupsAreNumbers = jobs.every((job) => !Number.isNaN(Number(job.value)));
const showsTasks = facts.resubmissions || !facts.batchLog;

/** @type {Column[]} */
const columns = [
  { title: capital(facts.job), value: (job) => job.order, show: (job) => job.name, text: true },
  facts.outcomes && { title: "Outcome", value: (job) => job.outcome, show: (job) => job.outcome, text: true },
  ![facts.job, "outcome", ""].includes(facts.by) && {
    title: capital(facts.by), value: (job) => (groupsAreNumbers ? Number(job.value || -Infinity) : job.value), show: (job) => job.label, text: true,
  },
  largestColumn,
  showsTasks && counted(`Its ${facts.task}s`, (job) => job.largest.tasks),
  counted(Stages, (job) => job.stages),
  counted(Submits, (job) => job.submits),
  showsTasks && {
    title: "Resubmissions", value: (job) => (job.tasks ? 1 - job.tasks / job.submits : -1),
    show: (job) => (job.tasks ? share(job.submits - job.tasks, job.submits) : "?"),
  },
  { title: facts.outcomes ? "Duration" : "Active for", value: (job) => (job.atLeast && !job.micros ? -1 : job.micros), show: durationOf },
].filter(Boolean);

/** @type {(button: HTMLButtonElement, job: Job) => void} */
function toggleStages(button, job) {
  const row = button.closest("tr"), open = button.getAttribute("aria-expanded") !== "true";
  button.setAttribute("aria-expanded", open);
  if (!open) return row.nextSibling.remove();
  const detail = d3.create("tr").attr("class", "detail");
  addStages(detail.append("td").attr("colspan", columns.length + 1).append("div"), job);
  row.after(detail.node());
  const list = detail.select(".stages").node();
  list.scrollTop = list.querySelector(".largest").offsetTop - list.clientHeight / 2;
}

/** @type {(more: Job[]) => HTMLButtonElement[]} */
function addRows(more) {
  const rows = d3.select("#job-table > tbody").selectAll().data(more).join("tr");
  const buttons = rows.append("th").attr("scope", "row").attr("class", "text").append("button").attr("aria-expanded", false)
    .on("click", ({ currentTarget: button }, job) => {
      toggleStages(button, job);
      button.closest("tr").nextSibling?.querySelector(".stages")?.scrollIntoView({ block: "nearest" });
    });
  buttons.append("span").attr("class", "name").text(columns[0].show);
  for (const { title, text, show } of columns.slice(1)) {
    const cells = rows.append("td").classed("text", text).attr("data-head", title);
    (text ? cells.append("span").attr("class", "name") : cells).text(show);
  }
  rows.append("td").append(timeline);
  return buttons.nodes();
}

/** @type {(missing?: string) => void} */
function explainMissing(missing) {
  const holder = d3.select("#elsewhere").text("");
  if (missing === undefined) return;
  const lead = jobs.length === facts.results ? "is not in the result. To see why" : "is not listed here. For its result";
  addCommand(holder, `${capital(facts.job)} ${missing} ${lead}`, shellWord(missing));
}

/** A table that is too wide wraps each row instead, since scrolling sideways would cut numbers and hide the focus. */
function fitTables() {
  for (const holder of document.querySelectorAll(".fitted")) {
    holder.classList.remove("wrapped");
    holder.classList.toggle("wrapped", holder.scrollWidth > holder.clientWidth);
  }
}

function addTable() {
  // Laying out tens of thousands of rows would stall the browser.
  const rowsAtOnce = 100;
  // The view is kept in the browser's history, so that Back and Reload restore the box and the rows together.
  const view = { query: "", column: columns.indexOf(largestColumn), descending: true };
  if (history.state?.column < columns.length) Object.assign(view, history.state);
  const box = d3.select("#search"), header = d3.select("#job-table thead tr");
  const heads = header.selectAll("th").data(columns).join("th").attr("scope", "col").classed("text", (column) => column.text);
  header.append("th").attr("scope", "col").classed("text", true).text("Timeline");
  let found, shown;

  const showMore = () => {
    const buttons = addRows(found.slice(shown, shown + rowsAtOnce));
    shown += rowsAtOnce;
    const all = shown >= found.length;
    d3.select("#shown").text(all ? "" : `These are the first ${number(shown)} of ${number(found.length)}.`);
    d3.select("#more").property("hidden", all);
    fitTables();
    return buttons;
  };
  const show = () => {
    const result = search(view.query), { value } = columns[view.column], order = view.descending ? d3.descending : d3.ascending;
    [found, shown] = [d3.sort(result.found, (a, b) => order(value(a), value(b))), 0];
    // After Back, Safari resets a control with autocomplete="off" to its default, while the rows stay as they were.
    box.property("value", view.query).property("defaultValue", view.query);
    heads.attr("aria-sort", (_, i) => (i !== view.column ? null : view.descending ? "descending" : "ascending"));
    d3.select("#matches").text(result.says);
    explainMissing(result.missing);
    d3.select("#job-table > tbody").text("");
    const buttons = showMore();
    if (found.length === 1) toggleStages(buttons[0], found[0]);
    d3.select("#jobs .scroll").property("scrollTop", 0);
  };
  const change = (changes) => {
    Object.assign(view, changes);
    show();
    clearTimeout(pendingSave);
    pendingSave = setTimeout(saveView, lastSave + saveEveryMillis - performance.now());
  };
  // Safari throws if the history changes more than 100 times in 30 s, so typing must not save at each key.
  const saveEveryMillis = 400;
  let pendingSave, lastSave = -saveEveryMillis;
  const saveView = () => {
    lastSave = performance.now();
    history.replaceState(view, "");
  };

  heads.append("button").text((column) => column.title).on("click", (_, column) => {
    const i = columns.indexOf(column);
    change({ column: i, descending: i === view.column ? !view.descending : !column.text });
  });
  const hint = `${capital(facts.job)}${facts.outcomes ? ", outcome" : ""} or line of results`;
  box.attr("placeholder", hint).attr("aria-label", `Search: ${hint}`).on("input", (event) => change({ query: event.target.value }));
  box.on("blur", saveView);
  d3.select("#more").on("click", () => showMore()[0].focus());
  d3.select("#listed").text(jobs.length === facts.results ? `Every ${facts.part} of the result is listed.` :
    `${number(jobs.length)} of the result's ${count(facts.results, facts.part)} are listed: those with the largest ${facts.stage}s, and with the most. ` +
    "A search for another gives the command that shows it.");
  show();
}

if (facts.results) addTable();
for (const event of ["resize", "load"]) addEventListener(event, fitTables);
