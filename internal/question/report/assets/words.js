// Puts counts and times into words. `facts`, `report` and `listing` come from the page.
"use strict";

/** @type {(n: number) => string} */
const number = (n) => n.toLocaleString("en-US");

/** @type {(n: number, noun: string) => string} */
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @type {(term: string) => string} */
const capital = (term) => term[0].toUpperCase() + term.slice(1);

/** The terms as the heads of columns and axes: Tasks, Stages and SUBMITs, unless the log has others. */
const [Tasks, Stages, Submits] = [facts.task, facts.stage, facts.submit].map((term) => `${capital(term)}s`);

/**
 * Gives three digits. A lower bound needs Math.floor for `round`.
 * @type {(seconds: number, round?: (n: number) => number) => string}
 */
function duration(seconds, round = Math.round) {
  const units = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"], [1e-3, "ms"], [1e-6, "µs"]];
  const [size, unit] = units.find(([size]) => seconds >= size * 0.999999) ?? [1, "s"];
  const amount = seconds / size, scale = amount < 10 ? 100 : amount < 100 ? 10 : 1;
  return `${number(round(amount * scale + 1e-9) / scale)} ${unit}`;
}

/** @type {(part: number, whole: number) => string} */
function share(part, whole) {
  const text = (100 * part / whole).toFixed(1);
  return text === "0.0" && part > 0 ? "< 0.1%" : text === "100.0" && part < whole ? "> 99.9%" : `${text}%`;
}

/**
 * Gives a date, or else days and time of day since time 0, to the second or to the minute.
 * @type {(micros: number, clock?: string) => string}
 */
function instant(micros, clock = "%H:%M:%S") {
  if (facts.dated) return d3.utcFormat(`%Y-%m-%d ${clock}`)(new Date(micros / 1e3));
  if (micros < 0) return `-${instant(-micros, clock)}`;
  return `${Math.floor(micros / 86400e6)}d ${d3.utcFormat(clock)(new Date(micros % 86400e6 / 1e3))}`;
}

/**
 * Cuts out the middle of a long name, since names often differ at one end only.
 * @type {(name: string, most: number) => string}
 */
function shorten(name, most) {
  const letters = [...name], half = Math.floor(most / 2);
  return letters.length <= most ? name : `${letters.slice(0, half).join("")}…${letters.slice(1 - half).join("")}`;
}
