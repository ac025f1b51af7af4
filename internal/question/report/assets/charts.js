// Says what each chart draws.
"use strict";

const blue = "#3569a8", orange = "#d9730d", grey = "#a9b4c0";

// Symbols tell the series apart in grey print, and for those who do not see all colours.
const palette = [blue, orange, "#2e9960", "#c8324b", "#8552b8", "#17a9bd", "#8a5a3c", "#e377c2", "#9aa514", "#0b2c5c", "#e8b600", "#7fb2f0"];
report.series.forEach((series, i) => Object.assign(series, {
  label: /^-?\d+$/.test(series.name) ? `${facts.by} ${series.name}` : series.name,
  cut: facts.by === "user" && !series.rest,
  colour: !series.rest ? palette[i] : series.name.startsWith("other") ? "#98a2ad" : "#555b61",
  symbol: d3.symbolsFill[i % d3.symbolsFill.length],
}));

/** @type {(part: string) => () => Row[]} */
const rowsOf = (part) => () => report.series.filter((series) => !series.hidden).flatMap((series) => (series[part] ?? []).map((row) => ({ series, ...row })));

/** @type {(rows: Row[]) => Series[]} */
const seriesIn = (rows) => [...new Set(rows.map((row) => row.series))];

/** @type {(from: number, to: number, label: string) => object} */
function durationAxis(from, to, label) {
  const round = [1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1, 10, 60, 600, 3600, 21600, 86400, 864000, 8640000, 86400000];
  return { type: "log", domain: [from, to], ticks: round.filter((t) => t >= from && t <= to), uneven: true, tickFormat: (t) => duration(t), label };
}

/** @type {(top: number) => number[]} */
const powersOfTen = (top) => d3.range(0, Math.floor(Math.log10(top)) + 1).map((power) => 10 ** power);

/**
 * A log axis for bars. It starts below 1, so that a count of 1 has a height.
 * @type {(most: number, label: string) => object}
 */
function countAxis(most, label) {
  const top = Math.max(10, most * 1.6);
  return { type: "log", domain: [0.5, top], ticks: powersOfTen(top), tickFormat: number, label: `${label} (log scale)` };
}

/** @type {(most: number, label: string, whole?: boolean) => object} */
function linearAxis(most, label, whole = true) {
  const domain = d3.nice(0, most || 1, 5);
  return { type: "linear", domain, ticks: d3.ticks(...domain, 5).filter((tick) => !whole || Number.isInteger(tick)), tickFormat: number, label };
}

/** @type {() => object[]} */
const gapMarks = () => [
  Plot.ruleX([report.gapSeconds], { stroke: ink, strokeDasharray: "4 3" }),
  Plot.text([report.gapSeconds], { x: (d) => d, text: () => `gap: ${report.gapLabel}`, frameAnchor: "top", dy: -14, fill: ink }),
];

/**
 * Draws a line with dots for each series. A line breaks between rows that are not `neighbours`.
 * @type {(rows: Row[], x: (row: Row) => number, y: string, neighbours?: (a: Row, b: Row) => boolean) => object[]}
 */
function lines(rows, x, y, neighbours = () => true) {
  return d3.groups(rows, (row) => row.series).reverse().flatMap(([{ colour, symbol }, own]) => [
    Plot.line(own, { x, y, z: d3.cumsum(own, (row, i) => i > 0 && !neighbours(own[i - 1], row)), stroke: colour }),
    Plot.dot(own, { x, y, fill: colour, symbol, r: 3 }),
  ]);
}

/**
 * Bars cannot be stacked on a log scale, so several series are drawn as lines.
 * @type {(part: string, noun: string, low: (row: Row) => number, high: (row: Row) => number,
 *   look: {x: (from: number, to: number) => object, place: (row: Row) => string, dot?: (row: Row) => number,
 *   fill?: any, key?: KeyEntry[], marks?: () => object[]}) => Chart}
 */
function histogram(part, noun, low, high, { x, place, dot, fill = blue, key, marks = () => [] }) {
  const at = facts.by && dot ? dot : (row) => Math.sqrt(low(row) * high(row));
  return {
    rows: rowsOf(part), at, place, value: (row) => count(row.count, noun),
    draw: (rows) => ({
      x: x(d3.min(rows, low), d3.max(rows, high)), y: countAxis(d3.max(rows, (row) => row.count), `${capital(noun)}s`),
      key: facts.by ? seriesIn(rows) : key,
      marks: [
        facts.by ? lines(rows, at, "count", (a, b) => high(a) === low(b)) : Plot.rect(rows, { x1: low, x2: high, y1: 0.5, y2: "count", fill, insetLeft: 1 }),
        ...marks(),
      ],
    }),
  };
}

/** @type {(part: string, noun: string, measure: string) => Chart} */
const doublings = (part, noun, measure) => histogram(part, noun, (row) => row.from, (row) => row.to + 1, {
  place: (row) => `${row.from === row.to ? "" : `${number(row.from)} to `}${count(row.to, measure)}`,
  dot: (row) => Math.sqrt(row.from * row.to),
  x: (_, to) => {
    const end = Math.max(8, to), ticks = d3.range(0, Math.log2(end) + 0.5).map((power) => 2 ** power);
    return { type: "log", base: 2, domain: [1, end], ticks, tickFormat: number, label: `${capital(measure)}s per ${noun} (log scale)` };
  },
});

const pauses = histogram("pauses", "pause", (row) => row.above_s, (row) => row.up_to_s, {
  place: (row) => `${duration(row.above_s)} to ${duration(row.up_to_s)}`,
  x: (from, to) => durationAxis(Math.min(from, report.gapSeconds / 10), Math.max(to, report.gapSeconds * 10), "Length of the pause (log scale)"),
  fill: (row) => (row.ends_stage ? orange : blue),
  key: [{ label: `within a ${facts.stage}`, colour: blue }, { label: `between ${facts.stage}s`, colour: orange }],
  marks: gapMarks,
});

/** @type {(y: string, axis: (most: number) => object, value: (row: Row) => string) => Chart} */
const byGap = (y, axis, value) => ({
  rows: rowsOf("gaps"), at: (row) => row.gap_s, place: (row) => `At a gap of ${duration(row.gap_s)}`, value,
  draw: (rows) => ({
    x: durationAxis(...d3.extent(rows, (row) => row.gap_s), "Gap (log scale)"), y: axis(d3.max(rows, (row) => row[y])),
    key: facts.by ? seriesIn(rows) : [], marks: [...lines(rows, (row) => row.gap_s, y), ...gapMarks()],
  }),
});

// The first stages are as many at any gap, and would flatten the line. The scale is logarithmic, but has a 0.
const laterByGap = byGap("later_stages", (most) => {
  const axis = countAxis(most, `Later ${facts.stage}s`);
  return { ...axis, type: "symlog", constant: 0.5, domain: [0, axis.domain[1]], ticks: [0, ...axis.ticks] };
}, (row) => `${number(row.later_stages)} later, of ${count(row.stages, facts.stage)}`);

const differingByGap = byGap("percent_differing", (most) => linearAxis(most, `${Jobs} with another result (%)`, false),
  (row) => `${count(row.jobs_differing, facts.job)} (${share(row.jobs_differing, row.stages - row.later_stages)})`);

/** @type {(width: number) => object} */
function timeAxis(width) {
  const [from, to] = [report.submits[0].from_minute, report.submits.at(-1).from_minute + report.stepMinutes];
  if (facts.dated) {
    const dates = d3.scaleUtc([from * 6e4, to * 6e4], [0, 1]), ticks = dates.ticks(Math.max(2, width / 110));
    const days = ticks.every((tick) => tick % 864e5 === 0), format = d3.utcFormat(days ? "%Y-%m-%d" : "%H:%M");
    return {
      type: "linear", domain: [from, to], ticks: ticks.map((tick) => tick / 6e4), tickFormat: (minute) => format(new Date(minute * 6e4)),
      label: days ? "Date (UTC)" : `Time (UTC), from ${instant(from * 60e6, "%H:%M")}`,
    };
  }
  const [minutes, unit] = to - from > 4 * 1440 ? [1440, "days"] : to - from > 120 ? [60, "hours"] : [1, "minutes"];
  return {
    type: "linear", domain: [from, to], ticks: d3.ticks(from / minutes, to / minutes, 6).map((tick) => tick * minutes),
    tickFormat: (minute) => number(minute / minutes), label: `Time in the ${facts.trace ? "trace" : "log"} (${unit})`,
  };
}

// A bar may be thinner than a pixel, and without the inset would then vanish.
const step = { x1: "from_minute", x2: (row) => row.from_minute + report.stepMinutes, insetRight: -0.6, shapeRendering: "crispEdges" };
const perStep = `${Submits} per ${duration(report.stepMinutes * 60)}`;
const inTime = {
  at: (row) => row.from_minute + report.stepMinutes / 2,
  place: (row) => `${duration(report.stepMinutes * 60)} from ${instant(row.from_minute * 60e6, "%H:%M")}`,
};

/** @type {Chart} */
const overTime = {
  ...inTime, rows: () => report.submits ?? [],
  value: (row) => count(row.all_jobs, facts.submit) + (facts.selectsAll ? "" : `, ${number(row.selected_jobs)} of ${facts.selected}s`),
  draw: (rows, width) => {
    const bars = (y2, fill) => Plot.rect(rows.filter((row) => row[y2] > 0), { ...step, y1: 0.5, y2, fill });
    return {
      x: timeAxis(width), y: countAxis(d3.max(rows, (row) => row.all_jobs), perStep), marks: [bars("all_jobs", grey), bars("selected_jobs", blue)],
      key: facts.selectsAll ? [] : [{ label: `all ${facts.job}s`, colour: grey }, { label: `${facts.selected}s`, colour: blue }],
    };
  },
};

/** @type {Chart} */
const groupsOverTime = {
  ...inTime, rows: rowsOf("submits"), value: (row) => count(row.submits, facts.submit),
  draw: (rows, width) => ({
    x: timeAxis(width), y: linearAxis(d3.max(d3.rollup(rows, (all) => d3.sum(all, (row) => row.submits), inTime.at).values()), perStep),
    key: seriesIn(rows).map((series) => ({ ...series, symbol: undefined })),
    marks: [Plot.rectY(rows, Plot.stackY({ ...step, x: inTime.at, y: "submits", fill: (row) => row.series.colour }))],
  }),
};

/** @type {Chart} */
const laterStages = {
  rows: rowsOf("later"), upright: true, at: (row) => report.series.indexOf(row.series), place: (row) => labelOf(row.series, 48),
  value: (row) => `${count(row.later_stages, `later ${facts.stage}`)}, ${number(row.with_new_tasks)} with new ${facts.task}s`,
  draw: (rows, width) => {
    const y = laterStages.at, places = rows.map(y), text = (row) => `${number(row.later_stages)} (${number(row.with_new_tasks)})`;
    return {
      x: linearAxis(d3.max(rows, (row) => row.later_stages), `Later ${facts.stage}s (with new ${facts.task}s)`),
      y: { type: "band", domain: places, ticks: places, tickFormat: (i) => labelOf(report.series[i], Math.max(14, width / 20)), label: null },
      key: [{ label: "only resubmit", colour: grey }, { label: `bring new ${facts.task}s`, colour: ink }],
      height: 50 + 24 * rows.length, marginRight: Math.ceil(d3.max(rows, (row) => textWidth(text(row)))) + 8,
      marks: [
        Plot.barX(rows, { y, x1: 0, x2: "later_stages", fill: grey }), Plot.barX(rows, { y, x1: 0, x2: "with_new_tasks", fill: ink }),
        Plot.text(rows, { y, x: "later_stages", text, textAnchor: "start", dx: 4 }),
      ],
    };
  },
};

d3.selectAll("#groups tbody label").data(report.series)
  .call((labels) => labels.insert(swatch, ".name"))
  .select("input").on("change", (event, series) => {
    series.hidden = !event.target.checked;
    redraws.forEach((draw) => draw());
  });

addChart("later-stages", laterStages);
addChart("stage-sizes", doublings("stageSizes", facts.stage, facts.submit));
addChart("stages-per-job", doublings("stagesPerJob", facts.job, facts.stage));
addChart("pauses", pauses);
addChart("stages-by-gap", laterByGap);
addChart("changes-by-gap", differingByGap);
addChart("submits-over-time", facts.by && facts.results ? groupsOverTime : overTime);
