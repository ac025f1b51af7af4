// Fills, sorts and searches the table of jobs. `number` and `duration` come from charts.js.
"use strict";

/**
 * @typedef {{id: string, outcome: string, largest: number, largestTasks: number, stages: number, submits: number,
 *   tasks: number, seconds: number, period: string, bars: number[][]}} Job
 * @typedef {{title: string, value: (job: Job) => number | bigint | string, show: (value: any) => string, text?: boolean}} Column
 */

/** @type {Column[]} The count of tasks is 0 where the input has no task index. */
const columns = [
  { title: "Job", value: (job) => BigInt(job.id), show: String, text: true },
  { title: "Outcome", value: (job) => job.outcome, show: String, text: true },
  { title: "Largest stage", value: (job) => job.largest, show: number },
  { title: "Its tasks", value: (job) => job.largestTasks, show: (n) => (n ? number(n) : "?") },
  { title: "Stages", value: (job) => job.stages, show: number },
  { title: "SUBMITs", value: (job) => job.submits, show: number },
  { title: "Resubmissions", value: (job) => (job.tasks ? 1 - job.tasks / job.submits : -1), show: (share) => (share < 0 ? "?" : `${(100 * share).toFixed(1)}%`) },
  { title: "Duration", value: (job) => job.seconds, show: duration },
];

/** @type {(job: Job) => SVGElement} */
function timeline(job) {
  const thinnest = 10;
  const svg = d3.create("svg").attr("viewBox", `0 0 ${1000 + thinnest} 1`).attr("preserveAspectRatio", "none").attr("role", "img");
  svg.append("title").text(job.period);
  svg.selectAll("rect").data(job.bars).join("rect")
    .attr("x", ([from]) => from).attr("width", ([from, to]) => Math.max(thinnest, to - from)).attr("height", 1);
  return svg.node();
}

/** @type {(jobs: Job[]) => void} */
function addTable(jobs) {
  const rows = d3.select("#jobs tbody").selectAll("tr").data(jobs).join("tr");
  for (const column of columns) {
    rows.append("td").classed("text", column.text).text((job) => column.show(column.value(job)));
  }
  rows.append("td").append(timeline);

  const header = d3.select("#jobs thead tr");
  const heads = header.selectAll("th").data(columns).join("th").attr("scope", "col").classed("text", (column) => column.text);
  header.append("th").attr("scope", "col").classed("text", true).text("Timeline");
  let sortedBy, descending;
  /** @type {(column: Column) => void} */
  const sort = (column) => {
    descending = column === sortedBy ? !descending : !column.text;
    sortedBy = column;
    const order = descending ? d3.descending : d3.ascending;
    rows.sort((a, b) => order(column.value(a), column.value(b)));
    heads.attr("aria-sort", (other) => (other === column ? (descending ? "descending" : "ascending") : null));
  };
  heads.append("button").text((column) => column.title).on("click", (_, column) => sort(column));
  sort(columns[2]);

  d3.select("#search").on("input", (event) => {
    const query = event.target.value.trim().toLowerCase();
    const matches = (job) => job.id.includes(query) || job.outcome.includes(query);
    rows.property("hidden", (job) => !matches(job));
    const found = jobs.filter(matches).length;
    d3.select("#matches").text(!query ? "" : found ? `${found} of ${jobs.length}` : "None is listed here. For any job, run jobstages explain --job ID.");
  });
}

if (report.jobs) addTable(report.jobs);
