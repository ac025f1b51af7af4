// Says what each chart draws.
"use strict";

const blue = "#3569a8", orange = "#d9730d", grey = "#a9b4c0";

// Symbols tell the series apart in grey print, and for those who do not see all colours.
const palette = [blue, orange, "#2e9960", "#c8324b", "#8552b8", "#17a9bd", "#8a5a3c", "#e377c2", "#9aa514", "#0b2c5c", "#e8b600", "#7fb2f0"];
report.series.forEach((series, i) => Object.assign(series, {
  label: /^-?\d+$/.test(series.label) ? `${facts.by} ${series.label}` : series.label,
  cut: !series.rest && !/^-?\d+$/.test(series.label),
  colour: !series.rest ? palette[i] : series.joined ? "#98a2ad" : "#555b61",
  symbol: d3.symbolsFill[i % d3.symbolsFill.length],
}));

/** @type {(rows: Row[]) => KeyEntry[]} */
const keyOf = (rows) => (facts.by ? seriesIn(rows) : []);

/** @type {(part: number) => string} */
const percent = (part) => share(part, 100);

/**
 * Ends a count in a readout with its share, if shares are drawn.
 * @type {(part: number) => string}
 */
const withShare = (part) => (choices.shares && part !== undefined ? ` (${percent(part)})` : "");

/** @type {() => object[]} */
const gapMarks = () => [
  Plot.ruleX([report.gapSeconds], { stroke: ink, strokeDasharray: "4 3" }),
  Plot.text([report.gapSeconds], { x: (d) => d, text: () => `gap: ${report.gapLabel}`, frameAnchor: "top", dy: -14, fill: ink }),
];

/**
 * Draws a line with dots for each series. A line breaks between rows that are not `neighbours`.
 * @type {(rows: Row[], x: (row: Row) => number, y: string | ((row: Row) => number), neighbours?: (a: Row, b: Row) => boolean, r?: number) => object[]}
 */
function lines(rows, x, y, neighbours = () => true, r = 3) {
  return d3.groups(rows, (row) => row.series).reverse().flatMap(([{ colour, symbol }, own]) => [
    Plot.line(own, { x, y, z: d3.cumsum(own, (row, i) => i > 0 && !neighbours(own[i - 1], row)), stroke: colour }),
    Plot.dot(own, { x, y, fill: colour, symbol, r }),
  ]);
}

/**
 * Bars cannot be stacked on a log scale, so several series are drawn as lines.
 * @type {(noun: string, look: {low: (row: Row) => number, high: (row: Row) => number, x: (from: number, to: number) => object,
 *   place: (row: Row) => string, dot?: (row: Row) => number, fill?: any, key?: KeyEntry[], marks?: () => object[]}) => Chart}
 */
function histogram(noun, { low, high, x, place, dot, fill = blue, key, marks = () => [] }) {
  const at = facts.by && dot ? dot : (row) => Math.sqrt(low(row) * high(row));
  return {
    at, place, value: (row) => count(row.count, noun) + withShare(row.percent),
    draw: (rows) => ({
      x: x(d3.min(rows, low), d3.max(rows, high)), key: facts.by ? seriesIn(rows) : key,
      y: choices.shares ? shareAxis(d3.min(rows, (row) => row.percent), `Share of its ${noun}s`) : countAxis(d3.max(rows, (row) => row.count), `${capital(noun)}s`),
      marks: [
        facts.by ? lines(rows, at, choices.shares ? "percent" : "count", (a, b) => high(a) === low(b)) :
          Plot.rect(rows, { x1: low, x2: high, y1: 0.5, y2: "count", fill, insetLeft: 1 }),
        ...marks(),
      ],
    }),
  };
}

/** @type {(noun: string, measure: string) => object} */
const doublings = (noun, measure) => ({
  low: (row) => row.from, high: (row) => row.to + 1, dot: (row) => Math.sqrt(row.from * row.to),
  place: (row) => `${row.from === row.to ? "" : `${number(row.from)} to `}${count(row.to, measure)}`,
  x: (_, to) => doublingAxis(to, `${capital(measure)}s per ${noun}`),
});

const stageSizes = doublings(facts.stage, facts.submit);

/** @type {Chart} */
const pauses = {
  ...histogram("pause", {
    low: (row) => row.above_s, high: (row) => row.up_to_s, place: (row) => `${duration(row.above_s)} to ${duration(row.up_to_s)}`,
    x: (from, to) => durationAxis(Math.min(from, report.gapSeconds / 10), Math.max(to, report.gapSeconds * 10), "Length of the pause (log scale)"),
    fill: (row) => (row.ends_stage ? orange : blue),
    key: [{ label: `within a ${facts.stage}`, colour: blue }, { label: `between ${facts.stage}s`, colour: orange }],
    marks: gapMarks,
  }),
  drawn: (rows) => rows.filter((row) => row.above_s > 0),
  note: (rows) => {
    const short = rows.filter((row) => row.above_s === 0), sum = (part) => d3.sum(shownSeries(), (series) => series[part]);
    const parts = [
      short.length && `${count(d3.sum(short, (row) => row.count), "pause")} of ${duration(short[0].up_to_s)} or less`,
      sum("pausesBeside") && `${count(sum("pausesBeside"), "pause")} next to a ${facts.stage} from before or after the trace`,
      sum("pausesWithin") && `${count(sum("pausesWithin"), "pause")} within such ${facts.stage}s`,
    ].filter(Boolean);
    return parts.length ? `Not drawn: ${parts.join("; ")}.` : "";
  },
};

const together = { label: "together", colour: ink, symbol: d3.symbolCircle };

/**
 * Where several series are shown, a further one adds them up. `part` and `whole` name the columns that give the percentage.
 * @type {(part: string, whole: string, percentage: string, y: (rows: Row[]) => [string, object], value: (row: Row) => string) => Chart}
 */
const byGap = (part, whole, percentage, y, value) => ({
  at: (row) => row.gap_s, place: (row) => `At a gap of ${duration(row.gap_s)}`, value,
  drawn: (rows) => (seriesIn(rows).length < 2 ? rows : rows.concat(d3.groups(rows, (row) => row.gap_s).map(([gap_s, all]) => {
    const [parts, wholes] = [part, whole].map((name) => d3.sum(all, (row) => row[name]));
    return { series: together, gap_s, [part]: parts, [whole]: wholes, [percentage]: 100 * parts / wholes };
  }))),
  draw: (rows) => {
    const [column, axis] = y(rows);
    return {
      x: durationAxis(...d3.extent(rows, (row) => row.gap_s), "Gap (log scale)"), y: axis, key: keyOf(rows),
      marks: [...lines(rows, (row) => row.gap_s, column), ...gapMarks()],
    };
  },
});

// The first stages are as many at any gap, and would flatten the line. The scale of counts is logarithmic, but has a 0.
const laterByGap = byGap("later_stages", "stages", "percent_later", (rows) => {
  if (choices.shares) return ["percent_later", linearAxis(100, `Later ${facts.stage}s (% of its ${facts.stage}s)`)];
  const axis = countAxis(d3.max(rows, (row) => row.later_stages), `Later ${facts.stage}s`);
  return ["later_stages", { ...axis, type: "symlog", constant: 0.5, domain: [0, axis.domain[1]], ticks: [0, ...axis.ticks] }];
}, (row) => `${number(row.later_stages)} later, of ${count(row.stages, facts.stage)}${withShare(row.percent_later)}`);

const differingByGap = byGap("jobs_differing", "jobs", "percent_differing",
  (rows) => ["percent_differing", linearAxis(d3.max(rows, (row) => row.percent_differing), `${capital(facts.part)}s with another result (%)`, false)],
  (row) => `${count(row.jobs_differing, facts.part)} (${share(row.jobs_differing, row.jobs)})`);

// A bar may be thinner than a pixel, and without the inset would then vanish.
const step = { x1: timeOf, x2: (row) => timeOf(row) + report.stepMinutes, insetRight: -0.6, shapeRendering: "crispEdges" };
const stepLength = duration(report.stepMinutes * 60), perStep = `${Submits} per ${stepLength}`;
const inTime = {
  at: (row) => timeOf(row) + report.stepMinutes / 2,
  place: (row) => `${stepLength} from ${instant(row.minute * 60e6, "%H:%M")}`,
};

/** @type {Chart} */
const overTime = {
  ...inTime,
  value: (row) => count(row.all_jobs, facts.submit) + (row.selected_jobs === row.all_jobs ? "" : `, ${number(row.selected_jobs)} counted`),
  draw: (rows, width) => {
    const bars = (y2, fill) => Plot.rect(rows.filter((row) => row[y2] > 0), { ...step, y1: 0.5, y2, fill });
    const [all, counted] = facts.selectsAll ? ["read", "counted"] : [`all ${facts.job}s`, `${facts.selected}s`];
    return {
      x: timeAxis(width), y: countAxis(d3.max(rows, (row) => row.all_jobs), perStep), marks: [bars("all_jobs", grey), bars("selected_jobs", blue)],
      key: rows.every((row) => row.selected_jobs === row.all_jobs) ? [] : [{ label: all, colour: grey }, { label: counted, colour: blue }],
    };
  },
};

/** @type {(row: Row) => number} */
const submitsOrShare = (row) => (choices.shares ? row.percent : row.submits);

/** @type {(rows: Row[], within: string) => object} */
const submitsAxis = (rows, within) => (choices.shares ?
  shareAxis(d3.min(rows, submitsOrShare), `Share of its ${facts.submit}s ${within}`) : countAxis(d3.max(rows, submitsOrShare), `${Submits} ${within}`));

// Shares of different totals cannot be stacked, nor can logs that each count from their own start.
const isStacked = () => !choices.shares && !facts.comparesLogs;

/** @type {Chart} */
const groupsOverTime = {
  at: inTime.at, height: (row) => (isStacked() ? undefined : submitsOrShare(row)),
  place: (row) => (facts.comparesLogs ? `${stepLength} from ${duration(timeOf(row) * 60)} in` : inTime.place(row)),
  value: (row) => count(row.submits, facts.submit) + withShare(row.percent) + (facts.comparesLogs ? `, ${instant(row.minute * 60e6, "%H:%M")}` : ""),
  draw: (rows, width) => (isStacked() ? {
    x: timeAxis(width), y: linearAxis(d3.max(d3.rollup(rows, (all) => d3.sum(all, (row) => row.submits), inTime.at).values()), perStep),
    key: seriesIn(rows).map((series) => ({ ...series, symbol: undefined })),
    marks: [Plot.rectY(rows, Plot.stackY({ ...step, x: inTime.at, y: "submits", fill: (row) => row.series.colour }))],
  } : {
    x: timeAxis(width), y: submitsAxis(rows, `per ${stepLength}`), key: seriesIn(rows), marks: lines(rows, inTime.at, submitsOrShare, () => false, 2),
  }),
};

/** @type {Chart} */
const largestStages = {
  at: timeOf, height: submitsOrShare, place: (row) => instant(row.minute * 60e6, "%H:%M"),
  value: (row) => [
    `${facts.job} ${shorten(row.name, 24)}`, `${count(row.submits, facts.submit)}${withShare(row.percent)} in ${duration(row.length_s)}`,
    row.mean_wait_s !== undefined && `mean wait ${duration(row.mean_wait_s)}`, row.percent_failed !== undefined && `${percent(row.percent_failed)} failed`,
  ].filter(Boolean).join(", "),
  draw: (rows, width) => {
    const x = timeAxis(width), y = submitsAxis(rows, `in the ${facts.stage}`), largest = d3.greatest(rows, (row) => row.submits);
    return {
      x, y, key: keyOf(rows),
      marks: [
        Plot.ruleX(rows, { x: timeOf, y1: y.domain[0], y2: submitsOrShare, stroke: (row) => row.series.colour, strokeOpacity: 0.3 }),
        ...lines(rows, timeOf, submitsOrShare, () => false),
        Plot.text([largest], {
          x: timeOf, y: submitsOrShare, text: (row) => `${facts.job} ${shorten(row.name, 14)}: ${number(row.submits)}`,
          textAnchor: timeOf(largest) > d3.mean(x.domain) ? "end" : "start", dy: -10, stroke: "white", fill: ink,
        }),
      ],
    };
  },
};

const queueStep = { ...step, x2: (row) => timeOf(row) + report.queueMinutes };

/** @type {Chart} */
const waitingJobs = {
  named: true, at: (row) => timeOf(row) + report.queueMinutes / 2,
  place: (row) => `${duration(report.queueMinutes * 60)} from ${instant(row.minute * 60e6, "%H:%M")}`,
  value: (row) => `${number(Number(row.waiting.toPrecision(3)))} waiting`,
  drawn: (rows) => d3.groups(rows, (row) => row.name).flatMap(([name, own], i) => {
    const series = { label: name || `other ${facts.job}s`, cut: Boolean(name), colour: name ? palette[i] : grey, origin: 0 };
    return own.map((row) => ({ ...row, series }));
  }),
  draw: (rows, width) => ({
    x: timeAxis(width, [d3.min(rows, timeOf), d3.max(rows, queueStep.x2)]), key: seriesIn(rows),
    y: linearAxis(d3.max(d3.rollup(rows, (all) => d3.sum(all, (row) => row.waiting), timeOf).values()), `${Tasks} waiting`, false),
    marks: [Plot.rectY(rows, Plot.stackY({ ...queueStep, x: waitingJobs.at, y: "waiting", fill: (row) => row.series.colour }))],
  }),
};

// A length of under a second is drawn as the half second before the first.
const stageLengths = histogram(facts.stage, {
  low: (row) => row.below_s / 2, high: (row) => row.below_s,
  place: (row) => (row.from_s ? `${duration(row.from_s)} to ${duration(row.below_s)}` : "Under 1 s"),
  x: (_, to) => durationAxis(0.5, Math.max(to, 60), `Length of the ${facts.stage} (log scale)`),
});

/** @type {(column: string, y: (most: number) => object, value: (row: Row) => string) => Chart} */
const bySize = (column, y, value) => ({
  at: stageSizes.dot, place: (row) => `${Stages} of ${stageSizes.place(row)}`, value: (row) => `${value(row)}, in ${count(row.stages, facts.stage)}`,
  note: (rows) => {
    const without = shownSeries().filter((series) => !seriesIn(rows).includes(series));
    return without.length ? `There is no data for ${without.map((series) => series.label).join("; ")}.` : "";
  },
  draw: (rows) => ({
    x: stageSizes.x(1, d3.max(rows, stageSizes.high)), y: y(d3.max(rows, (row) => row[column])), key: keyOf(rows), marks: lines(rows, stageSizes.dot, column),
  }),
});

const waitsBySize = bySize("mean_wait_s", (most) => {
  const axis = durationAxis(1, Math.max(60, most * 1.6), "Mean wait (log scale)");
  return { ...axis, type: "symlog", constant: 0.5, domain: [0, axis.domain[1]], ticks: [0, ...axis.ticks] };
}, (row) => `mean wait ${duration(row.mean_wait_s)} of ${count(row.started, facts.task)}`);

const failuresBySize = bySize("percent_failed", (most) => linearAxis(most, `${Tasks} that failed (%)`, false),
  (row) => `${number(row.failed)} of ${count(row.ended, facts.task)} failed (${share(row.failed, row.ended)})`);

/** @type {Chart} */
const laterStages = {
  upright: true, at: (row) => report.series.indexOf(row.series), place: (row) => labelOf(row.series, 48),
  value: (row) => `${count(row.later_stages, `later ${facts.stage}`)}${withShare(row.percent_later)}, ${number(row.with_new_tasks)} with new ${facts.task}s`,
  draw: (rows, width) => {
    const [later, fresh, show] = choices.shares ?
      [(row) => row.percent_later ?? 0, (row) => row.percent_with_new_tasks ?? 0, percent] : [(row) => row.later_stages, (row) => row.with_new_tasks, number];
    const y = laterStages.at, places = rows.map(y), text = (row) => `${show(later(row))} (${show(fresh(row))})`;
    const label = choices.shares ? `% of its ${facts.stage}s` : `Later ${facts.stage}s`;
    return {
      x: linearAxis(d3.max(rows, later), `${label} (with new ${facts.task}s)`, !choices.shares),
      y: { type: "band", domain: places, ticks: places, tickFormat: (i) => labelOf(report.series[i], Math.max(14, width / 20)), label: null },
      key: [{ label: "only resubmit", colour: grey }, { label: `bring new ${facts.task}s`, colour: ink }],
      height: 50 + 24 * rows.length, marginRight: Math.ceil(d3.max(rows, (row) => textWidth(text(row)))) + 8,
      marks: [
        Plot.barX(rows, { y, x1: 0, x2: later, fill: grey }), Plot.barX(rows, { y, x1: 0, x2: fresh, fill: ink }),
        Plot.text(rows, { y, x: later, text, textAnchor: "start", dx: 4 }),
      ],
    };
  },
};

/**
 * Keeps a box's default equal to its state, since after Back, Safari resets the box and leaves the charts as they were.
 * @type {(box: HTMLInputElement) => void}
 */
function applyChoice(box) {
  box.defaultChecked = box.checked;
  redraws.forEach((draw) => draw());
}

d3.selectAll("#groups tbody label").data(report.series)
  .call((labels) => labels.insert(swatch, ".name"))
  .select("input").on("change", ({ target: box }, series) => {
    series.hidden = !box.checked;
    applyChoice(box);
  });
d3.select("#shares").property("defaultChecked", choices.shares).on("change", ({ target: box }) => {
  choices.shares = box.checked;
  applyChoice(box);
});

addChart("later-stages", laterStages);
addChart("waiting-jobs", waitingJobs);
addChart("largest-stages", largestStages);
addChart("waits-by-size", waitsBySize);
addChart("failures-by-size", failuresBySize);
addChart("stage-sizes", histogram(facts.stage, stageSizes));
addChart("stage-lengths", stageLengths);
addChart("stages-per-job", histogram(facts.part, doublings(facts.part, facts.stage)));
addChart("pauses", pauses);
addChart("stages-by-gap", laterByGap);
addChart("changes-by-gap", differingByGap);
addChart("submits-over-time", facts.by ? groupsOverTime : overTime);
