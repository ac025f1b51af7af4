// Makes the charts' axes, as Plot's scales.
"use strict";

/** @type {(from: number, to: number, label: string) => object} */
function durationAxis(from, to, label) {
  const round = [1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1, 10, 60, 600, 3600, 21600, 86400, 864000, 8640000, 86400000];
  return { type: "log", domain: [from, to], ticks: round.filter((t) => t >= from && t <= to), uneven: true, tickFormat: (t) => duration(t), label };
}

/** @type {(from: number, to: number) => number[]} */
const powersOfTen = (from, to) => d3.range(Math.ceil(Math.log10(from)), Math.floor(Math.log10(to)) + 1).map((power) => Number(`1e${power}`));

/**
 * A log axis for bars. It starts below 1, so that a count of 1 has a height.
 * @type {(most: number, label: string) => object}
 */
function countAxis(most, label) {
  const top = Math.max(10, most * 1.6);
  return { type: "log", domain: [0.5, top], ticks: powersOfTen(1, top), tickFormat: number, label: `${label} (log scale)` };
}

/** @type {(least: number, label: string) => object} */
function shareAxis(least, label) {
  const bottom = Math.min(5, least / 2);
  return { type: "log", domain: [bottom, 130], ticks: powersOfTen(bottom, 100), tickFormat: (tick) => `${tick}%`, label: `${label} (log scale)` };
}

/** @type {(most: number, label: string, whole?: boolean) => object} */
function linearAxis(most, label, whole = true) {
  const domain = d3.nice(0, most || 1, 5);
  return { type: "linear", domain, ticks: d3.ticks(...domain, 5).filter((tick) => !whole || Number.isInteger(tick)), tickFormat: number, label };
}

/** @type {(to: number, label: string) => object} */
function doublingAxis(to, label) {
  const end = Math.max(8, to), ticks = d3.range(0, Math.log2(end) + 0.5).map((power) => 2 ** power);
  return { type: "log", base: 2, domain: [1, end], ticks, tickFormat: number, label: `${label} (log scale)` };
}

// Logs that are compared may lie decades apart, so each counts from its own first bar.
for (const series of report.series) series.origin = facts.comparesLogs ? parseRows(series, "submits-over-time")[0]?.minute ?? 0 : 0;

/** @type {(row: Row) => number} */
const timeOf = (row) => row.minute - row.series.origin;

/**
 * It covers the SUBMITs, and any further minutes.
 * @type {(width: number, further?: number[]) => object}
 */
function timeAxis(width, further = []) {
  const [first, last] = d3.extent(rowsOf("submits-over-time", facts.comparesLogs ? shownSeries() : report.series), timeOf);
  const [from, to] = d3.extent([first, last + report.stepMinutes, ...further]);
  if (facts.dated && !facts.comparesLogs) {
    const dates = d3.scaleUtc([from * 6e4, to * 6e4], [0, 1]), ticks = dates.ticks(Math.max(3, width / 100)).filter((tick) => tick % 6e4 === 0);
    // A time of day alone would come twice on an axis of a day or more.
    const days = to - from >= 1440 && ticks.every((tick) => tick % 864e5 === 0), format = d3.utcFormat(days ? "%Y-%m-%d" : to - from < 1440 ? "%H:%M" : "%m-%d %H:%M");
    return {
      type: "linear", domain: [from, to], ticks: ticks.map((tick) => tick / 6e4), tickFormat: (minute) => format(new Date(minute * 6e4)),
      label: days ? `Date (${facts.zone})` : `Time (${facts.zone}), from ${instant(from * 60e6, "%H:%M")}`,
    };
  }
  const [minutes, unit] = to - from > 4 * 1440 ? [1440, "days"] : to - from > 120 ? [60, "hours"] : [1, "minutes"];
  const label = facts.comparesLogs ? "Time since the start of its log" : `Time in the ${facts.trace ? "trace" : "log"}`;
  return {
    type: "linear", domain: [from, to], ticks: d3.ticks(from / minutes, to / minutes, 6).map((tick) => tick * minutes),
    tickFormat: (minute) => number(minute / minutes), label: `${label} (${unit})`,
  };
}
