// Draws the charts. `report` and `kind` come from the page, and Plot and d3 from the scripts before this.
"use strict";

const blue = "#3569a8", orange = "#d9730d", grey = "#a9b4c0", ink = "#1c2530";

/** @type {(n: number) => string} */
const number = (n) => n.toLocaleString("en-US");

/** @type {(seconds: number) => string} */
function duration(seconds) {
  const units = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"], [1e-3, "ms"], [1e-6, "µs"]];
  const [size, unit] = units.find(([size]) => seconds >= size * 0.9999) ?? [1, "s"];
  return `${number(Number((seconds / size).toPrecision(3)))} ${unit}`;
}

/** @type {(from: number, to: number, label: string) => object} */
function durationAxis(from, to, label) {
  const round = to / from < 1e6 ? [1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1, 10, 60, 600, 3600, 21600, 86400, 864000] : [1e-6, 1e-3, 1, 60, 3600, 86400, 8640000];
  return { type: "log", domain: [from, to], ticks: round.filter((t) => t >= from && t <= to), tickFormat: duration, label };
}

/**
 * A log axis for bars. It starts below 1, so that a count of 1 has a height.
 * @type {(most: number, label: string) => object}
 */
function countAxis(most, label) {
  const top = Math.max(10, most * 1.6);
  const ticks = d3.range(0, Math.floor(Math.log10(top)) + 1).map((power) => 10 ** power);
  return { type: "log", domain: [0.5, top], ticks, tickFormat: d3.format("~s"), label: `${label} (log scale)`, grid: true };
}

/** @type {() => object[]} */
const gapMarks = () => [
  Plot.ruleX([report.gapSeconds], { stroke: ink, strokeDasharray: "4 3" }),
  Plot.text([report.gapSeconds], { x: (d) => d, text: () => `gap: ${report.gapLabel}`, frameAnchor: "top", dy: -14, fill: ink }),
];

/** @type {(bins: {from: number, to: number, count: number}[], x: string, y: string) => object} */
function doublingBars(bins, x, y) {
  const end = Math.max(8, bins.at(-1).to + 1), every = Math.ceil(Math.log2(end) / 7);
  return {
    x: { type: "log", base: 2, domain: [1, end], ticks: d3.range(0, Math.log2(end) + 0.5, every).map((p) => 2 ** p), tickFormat: number, label: `${x} (log scale)` },
    y: countAxis(d3.max(bins, (b) => b.count), y),
    marks: [Plot.rect(bins, {
      x1: "from", x2: (b) => b.to + 1, y1: 0.5, y2: "count", fill: blue, insetLeft: 1,
      title: (b) => `${number(b.from)} to ${number(b.to)}: ${number(b.count)}`,
    })],
  };
}

/** @type {(bars: {above_s: number, up_to_s: number, count: number, ends_stage: boolean}[]) => object} */
function pauseBars(bars) {
  const from = Math.min(bars[0].above_s, report.gapSeconds / 10), to = Math.max(bars.at(-1).up_to_s, report.gapSeconds * 10);
  return {
    x: durationAxis(from, to, "Length of the pause (log scale)"),
    y: countAxis(d3.max(bars, (b) => b.count), "Pauses"),
    marks: [Plot.rect(bars, {
      x1: "above_s", x2: "up_to_s", y1: 0.5, y2: "count", fill: (b) => (b.ends_stage ? orange : blue), insetLeft: 1,
      title: (b) => `${duration(b.above_s)} to ${duration(b.up_to_s)}: ${number(b.count)}`,
    }), ...gapMarks()],
  };
}

/** @type {(points: {gap_s: number, stages: number, jobs_changed: number}[], y: string, label: string) => object} */
function byGap(points, y, label) {
  const title = (p) => `${duration(p.gap_s)}: ${number(p.stages)} stages, ${number(p.jobs_changed)} jobs changed`;
  return {
    x: durationAxis(points[0].gap_s, points.at(-1).gap_s, "Gap (log scale)"),
    y: { domain: [0, Math.max(1, d3.max(points, (p) => p[y]))], nice: true, grid: true, label },
    marks: [Plot.line(points, { x: "gap_s", y, stroke: blue }), Plot.dot(points, { x: "gap_s", y, fill: blue, title }), ...gapMarks()],
  };
}

/** @type {(points: {from_minute: number, all_jobs: number, selected_jobs: number}[]) => object} */
function overTime(points) {
  const step = report.stepMinutes;
  const [minutes, unit] = step * points.length > 4 * 1440 ? [1440, "days"] : [60, "hours"];
  const bars = (y, fill) => Plot.rect(points.filter((p) => p[y] > 0), {
    x1: (p) => p.from_minute / minutes, x2: (p) => (p.from_minute + step) / minutes, y1: 0.5, y2: y, fill, shapeRendering: "crispEdges",
    title: (p) => `${number(p.all_jobs)} SUBMITs, ${number(p.selected_jobs)} of ${kind} jobs`,
  });
  const key = (text, fill, dy) => Plot.text([`■ ${text}`], { frameAnchor: "top-right", dy, fill });
  return {
    x: { label: `Time in the trace (${unit})`, ticks: 6 },
    y: countAxis(d3.max(points, (p) => p.all_jobs), `SUBMITs per ${duration(step * 60)}`),
    marks: [bars("all_jobs", grey), bars("selected_jobs", blue), key("all jobs", "#76828f", -32), key(`${kind} jobs`, blue, -17)],
  };
}

/**
 * The axes are marks of their own, since a log scale's default axis blanks some of the ticks that it is given.
 * @type {(options: {x: object, y: object, marks: object[]}, width: number) => SVGElement}
 */
function plot({ x, y, marks }, width) {
  const axis = ({ ticks, tickFormat, label }) => ({ ticks, text: tickFormat, label, labelArrow: false });
  return Plot.plot({
    x, y, width, height: Math.round(Math.max(250, width * 0.55)), marginTop: 40, marginLeft: 56, marginBottom: 42, marginRight: 22,
    marks: [Plot.axisX({ ...axis(x), labelAnchor: "center", labelOffset: 38 }), Plot.axisY(axis(y)), ...marks],
    style: { fontSize: "12px", fontFamily: "Helvetica, Arial, sans-serif", color: ink, background: "white" },
  });
}

/** @type {(label: string, name: string, type: string, content: () => string) => HTMLButtonElement} */
function saveButton(label, name, type, content) {
  const button = Object.assign(document.createElement("button"), { textContent: label });
  button.addEventListener("click", () => {
    const href = URL.createObjectURL(new Blob([content()], { type }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  });
  return button;
}

/** @type {(id: string, rows: object[] | null, options: (rows: object[]) => object) => void} */
function addChart(id, rows, options) {
  const section = document.getElementById(id);
  if (!section) return;
  if (!rows) {
    section.append(Object.assign(document.createElement("p"), { className: "none", textContent: "There is nothing to draw." }));
    return;
  }
  const holder = Object.assign(document.createElement("div"), { className: "chart" });
  const save = Object.assign(document.createElement("div"), { className: "save" });
  // A saved chart has one size, whatever the window's.
  save.append(
    saveButton("Save SVG", `${id}.svg`, "image/svg+xml", () => new XMLSerializer().serializeToString(plot(options(rows), 520))),
    saveButton("Save data", `${id}.csv`, "text/csv", () => `${d3.csvFormat(rows)}\n`));
  section.append(holder, save);
  let drawnWidth = 0;
  const draw = () => {
    if (holder.clientWidth === drawnWidth) return;
    drawnWidth = holder.clientWidth;
    holder.replaceChildren(plot(options(rows), drawnWidth));
  };
  draw();
  addEventListener("resize", draw);
  addEventListener("load", draw);
}

addChart("stage-sizes", report.stageSizes, (bins) => doublingBars(bins, "SUBMITs in the stage", "Stages"));
addChart("stages-per-job", report.stagesPerJob, (bins) => doublingBars(bins, "Stages in the job", "Jobs"));
addChart("pauses", report.pauses, pauseBars);
addChart("stages-by-gap", report.gaps, (points) => byGap(points, "stages", "Stages"));
addChart("changes-by-gap", report.gaps, (points) => byGap(points, "percent_changed", "Jobs changed (%)"));
addChart("submits-over-time", report.submits, overTime);
