// Unpacks the listed jobs, and shows a job's stages: as a timeline, and in figures.
"use strict";

/**
 * @typedef {{number: number, stages: number, start: number, length: number, submits: number, tasks: number, newTasks: number}} Stretch
 *   A stage, or several joined. Times are in microseconds. In a trace, a start of 0 is before it, and -1 after it. A length of -1
 *   is unknown, as are 0 tasks. The length of one that starts before the trace counts from the trace's start.
 * @typedef {{order: number, name: string, raw: string, word: string, outcome: string, value: string, label: string, input?: string,
 *   from: number, micros: number, atLeast: boolean, stretches: Stretch[], largest: Stretch, stages: number, submits: number, tasks: number}} Job
 */

/** @type {Job[]} */
const jobs = (listing.jobs ?? []).map((row, order) => {
  let next = 1;
  const stretches = row.stages.map(([start, length, submits, tasks, newTasks, stages]) => {
    const number = next;
    next += stages;
    return { number, stages, start, length, submits, tasks, newTasks };
  });
  const value = listing.values?.[row.value - 1] ?? { name: "" };
  return {
    order, name: row.name, raw: row.raw ?? row.name, word: row.word ?? row.name, outcome: row.outcome ?? "",
    value: value.name, label: value.label ?? value.name, input: value.input,
    from: row.from, micros: row.us ?? 0, atLeast: row.open ?? false,
    stretches, largest: d3.greatest(stretches, (s) => (s.stages === 1 ? s.submits : 0)),
    stages: next - 1, submits: d3.sum(stretches, (s) => s.submits), tasks: d3.sum(stretches, (s) => s.newTasks),
  };
});

/** @type {(s: Stretch) => string} */
const numberOf = (s) => (s.stages === 1 ? number(s.number) : `${number(s.number)} to ${number(s.number + s.stages - 1)}`);

/** @type {(s: Stretch) => boolean} */
const startsOutside = (s) => facts.trace && s.start <= 0;

/** @type {(s: Stretch) => string} */
const startOf = (s) => (startsOutside(s) ? `${s.start ? "after" : "before"} the trace` : instant(s.start));

/** @type {(s: Stretch) => string} */
const lengthOf = (s) => (s.length < 0 ? "unknown" : startsOutside(s) ? `≥ ${duration(s.length / 1e6, Math.floor)}` : duration(s.length / 1e6));

/**
 * Each stretch and each pause gets a least width, and time shares out the rest. To scale, most stages would
 * be too thin to see.
 * @type {(job: Job) => SVGElement}
 */
function timeline(job) {
  const width = 1000, n = job.stretches.length;
  // Where stages are joined there are too many to tell apart, and the scale matters more.
  const least = job.stages > n ? 0.5 : Math.min(16, 400 / n);
  const perMicro = job.micros ? (width - least * (2 * n - 1)) / job.micros : 0;
  const since = (s) => (facts.trace && s.start < 0 ? job.micros : Math.max(0, s.start - job.from));
  const svg = d3.create("svg").attr("class", "timeline").attr("viewBox", `0 0 ${width} 14`).attr("preserveAspectRatio", "none")
    .attr("role", "img").attr("aria-label", count(job.stages, facts.stage));
  svg.append("rect").attr("class", "track").attr("width", width).attr("height", 14);
  svg.selectAll().data(job.stretches).join("rect")
    .classed("largest", (s) => s === job.largest).classed("joined", (s) => s.stages > 1).classed("outside", (s) => s.length < 0)
    .attr("x", (s, i) => 2 * i * least + since(s) * perMicro).attr("width", (s) => Math.max(s === job.largest ? 8 : 2, least + Math.max(0, s.length) * perMicro))
    .attr("height", 14)
    .append("title").text((s) => `${capital(facts.stage)} ${numberOf(s)}: ${startOf(s)}, length ${lengthOf(s)}, ${count(s.submits, facts.submit)}`);
  if (job.stages > n) svg.select(".largest").raise();
  return svg.node();
}

/**
 * Adds the command that explains a job, whose name is quoted for the shell.
 * @type {(parent: object, lead: string, word: string, input?: string) => void}
 */
function addCommand(parent, lead, word, input = facts.input) {
  const command = `${facts.command} ${input} --job ${word}`;
  const line = parent.append("p").text(`${lead}${facts.piped ? " (with the same input piped in again)" : ""}: `);
  const code = parent.append("code").text(command);
  // A page that is served without TLS has no clipboard, and there the command is only selected.
  line.append("button").attr("class", "screen").text("Copy the command").on("click", () => {
    getSelection().selectAllChildren(code.node());
    navigator.clipboard?.writeText(command).catch(() => {});
  });
}

/** @type {(parent: object, job: Job) => void} */
function addStages(parent, job) {
  const columns = [
    [capital(facts.stage), numberOf], [facts.dated ? `Start (${facts.zone})` : "Start", startOf], ["Length", lengthOf], [Submits, (s) => number(s.submits)],
  ];
  if (job.tasks && (facts.resubmissions || !facts.batchLog)) {
    columns.push([Tasks, (s) => (s.tasks ? number(s.tasks) : "")], [`New ${facts.task}s`, (s) => number(s.newTasks)]);
  }
  const table = parent.append("div").attr("class", "stages").attr("tabindex", 0).attr("role", "region")
    .attr("aria-label", `${Stages} of ${facts.job} ${job.name}`).append("table");
  const rows = table.append("tbody").selectAll().data(job.stretches).join("tr").classed("largest", (s) => s === job.largest);
  const heads = table.insert("thead", "tbody").append("tr");
  for (const [title, show] of columns) {
    heads.append("th").attr("scope", "col").classed("text", show === startOf).text(title);
    rows.append("td").classed("text", show === startOf).text(show);
  }
  addCommand(parent, "For exact times, and the pauses", job.word, job.input);
}
