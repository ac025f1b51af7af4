// Reads the charts' data, which the page holds as CSV, and keeps what the reader chose to see of it.
"use strict";

/**
 * @typedef {KeyEntry & {name: string, rest: boolean, joined: boolean, csv: Object<string, string>, hidden?: boolean}} Series The jobs of one colour.
 * @typedef {{series: Series, minute?: number}} Row One point of a chart, with the columns of its CSV. `minute` is its time, on the wall clock.
 */

/** Shares stand in for counts, so that groups of very different sizes can be compared. */
const choices = { shares: facts.comparesLogs };

/** @type {() => Series[]} */
const shownSeries = () => report.series.filter((series) => !series.hidden);

/** Holds the charts that are of all jobs, however they are grouped. */
const whole = { csv: report.whole, origin: 0 };

/** @type {(id: string) => Series[]} */
const seriesFor = (id) => (id in whole.csv ? [whole] : shownSeries());

/** @type {(series: Series, id: string) => Row[]} */
function parseRows(series, id) {
  const [names, ...lines] = d3.csvParseRows(series.csv[id], (cells) => cells.slice(facts.by && series !== whole ? 1 : 0));
  return lines.map((cells) => {
    const row = { series };
    names.forEach((name, i) => {
      const cell = cells[i];
      if (name === "job_id") row.name = cell.replace(/^'(?='*[=+\-@])/, "");
      else if (name.endsWith("_minute")) row.minute = Number(cell);
      else if (/^\d+-\d\d-/.test(cell)) row.minute = Date.parse(`${cell.slice(0, 19)}Z`) / 6e4;
      else row[name] = cell === "" ? undefined : cell === "true" || (cell !== "false" && Number(cell));
    });
    return row;
  });
}

/** @type {(id: string, all?: Series[]) => Row[]} */
const rowsOf = (id, all = seriesFor(id)) => all.flatMap((series) => parseRows(series, id));

/** @type {(id: string) => string} */
const csvOf = (id) => seriesFor(id).map(({ csv }, i) => csv[id].slice(i && csv[id].indexOf("\n") + 1)).join("");

/** @type {(rows: Row[]) => Series[]} */
const seriesIn = (rows) => [...new Set(rows.map((row) => row.series))];

/**
 * Says which jobs the charts show.
 * @type {(id: string) => string}
 */
function subject(id) {
  const shown = shownSeries();
  if (shown.length === report.series.length || id in whole.csv) return document.title;
  return `${Stages} of the ${facts.selected}s of ${facts.by} ${shown.map((series) => series.name).join("; ")} only, at a gap of ${report.gapLabel}`;
}
