// Finds the listed jobs that a query means, and the job that it names if that is not listed.
"use strict";

const jobsNamed = new Map([...d3.group(jobs, (job) => job.raw), ...d3.group(jobs, (job) => job.name)]);

const outcomeWords = { finish: "finished", fail: "failed", kill: "killed", lost: "lost", running: "running" };

/**
 * Returns the names that the whole query could stand for, the likeliest first: the query itself, or the job of
 * a line of results in any format, or of the first line of explain.
 * @type {(query: string) => string[]}
 */
function namesIn(query) {
  const bare = query.replace(new RegExp(`^(${facts.job}|job)([ _]?id)?(\\s*[:=#]\\s*|\\s+${facts.named ? "" : "|(?=\\d)"})`, "i"), "");
  const names = [/^(.+?) has (?:the|a|no) line\b/.exec(bare)?.[1], /^\(\s*(\d+)\s*,\s*\d+\s*\)$/.exec(query)?.[1]];
  const json = /^\{.*"job_id":\s*(\d+|"(?:[^"\\]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*")/.exec(query)?.[1];
  names.push(json?.startsWith('"') ? JSON.parse(json.replaceAll("\t", "\\t")) : json);
  if (!facts.named && /^\d{1,3}(,\d{3}){2,}$/.test(bare)) names.push(bare.replaceAll(",", ""));
  const cells = d3.dsvFormat(query.includes("\t") ? "\t" : ",").parseRows(query)[0] ?? [];
  // A line of sweep has four cells, and starts with the gap.
  if (cells.length > 1 && cells.slice(1).some((cell) => /^\d+$/.test(cell))) names.push(cells[cells.length === 4 ? 1 : 0]);
  const all = [query, ...names, bare].filter(Boolean);
  if (facts.named) return [...all.filter((name) => jobsNamed.has(name)), ...all.slice(1)];
  return all.filter((name) => /^\d+$/.test(name)).map((digits) => String(BigInt(digits)));
}

/** @typedef {{says: string, test?: (job: Job) => boolean}} Term A part of a query. One with no test is not understood, and says why. */

/** @type {(name: string) => string} */
const asTyped = (name) => name.toLowerCase().replace(/\s+/g, " ");

/** The listed groups by their names and their labels, as a query would have them. The longest come first. */
const groupValues = d3.sort(new Set(jobs.flatMap((job) => [job.value, job.label]).map(asTyped)), (value) => -value.length).filter(Boolean);

/** @type {(job: Job) => Series | undefined} */
const seriesOf = (job) => report.series.find((series) => (job.value ? series.joined || !series.rest && series.name === job.value : series.rest && !series.joined));

/**
 * Finds the jobs of an entry of a key, by its name there. A chart's key may have cut that.
 * @type {(text: string) => Term | undefined}
 */
function keyTerm(text) {
  const named = report.series.filter(({ label }) => facts.by && shorten(asTyped(label), [...text].length) === text);
  return named.length ? { says: named.map((series) => series.label).join(" or "), test: (job) => named.includes(seriesOf(job)) } : undefined;
}

/**
 * Takes "priority 9", "priority=9" or a name from a key out of a query.
 * @type {(text: string) => [Term | undefined, string]}
 */
function takeGroup(text) {
  const escaped = facts.by.toLowerCase().replace(/[^\w\s]/g, "\\$&");
  const match = [facts.job, "outcome", ""].includes(facts.by) ? null : new RegExp(`(?:^|\\s)${escaped}(?:\\s*[:=]\\s*|\\s+|$)(.*)`).exec(text);
  if (keyTerm(text)) return [keyTerm(text), ""];
  if (!match) return [undefined, text];
  if (keyTerm(match[1])) return [keyTerm(match[1]), text.slice(0, match.index)];
  const value = groupValues.find((value) => `${match[1]} `.startsWith(`${value} `)), [word] = match[1].split(" ");
  if (value === undefined) {
    const some = report.series.filter((series) => !series.rest).map((series) => series.label.replace(`${facts.by} `, "")).join(", ");
    return [{ says: `No listed ${facts.job} has ${facts.by} “${word}”. Try one of: ${some}.` }, ""];
  }
  const term = { says: `${facts.by} ${value}`, test: (job) => [job.value, job.label].some((name) => asTyped(name) === value) };
  return [term, `${text.slice(0, match.index)} ${match[1].slice(value.length)}`];
}

/**
 * A word is an outcome, a part of a name or an ID, or a part of a group that is no number.
 * @type {(word: string) => Term}
 */
function termOf(word) {
  const outcomes = facts.outcomes ? Object.keys(outcomeWords).filter((outcome) => outcomeWords[outcome].startsWith(word)) : [];
  const isNumber = /^\d+$/.test(word);
  const inName = (job) => job.name.toLowerCase().includes(word), inValue = (job) => !isNumber && (word.includes("/") ? job.value : job.label).toLowerCase().includes(word);
  const meanings = [
    ...outcomes.map((outcome) => outcomeWords[outcome]),
    (jobs.some(inName) || isNumber) && `“${word}” in the ${facts.named ? "name" : "ID"}`,
    facts.by !== "outcome" && facts.by !== facts.job && jobs.some(inValue) && `“${word}” in the ${facts.by}`,
  ].filter(Boolean);
  if (meanings.length) return { says: meanings.join(" or "), test: (job) => outcomes.includes(job.outcome) || inName(job) || inValue(job) };
  const kinds = [facts.named ? "a name" : "an ID", facts.outcomes && "an outcome", facts.by && facts.by !== facts.job && `“${facts.by}” and a value`];
  return { says: `“${word}” is not understood. Try ${kinds.filter(Boolean).join(", ")} or a line of results.` };
}

/**
 * A query that names a listed job finds that job. Any other finds the jobs that fit all its terms. `says` is how
 * it was read, and `missing` the name of a job that was asked for and is not listed.
 * @type {(query: string) => {found: Job[], says: string, missing?: string}}
 */
function search(query) {
  const text = query.trim(), counted = (found) => `${number(found.length)} of ${count(jobs.length, `listed ${facts.part}`)}`;
  if (!text) return { found: jobs, says: "" };
  const [name] = !jobsNamed.has(text) && keyTerm(asTyped(text)) ? [] : namesIn(text);
  if (jobsNamed.has(name)) return { found: jobsNamed.get(name), says: counted(jobsNamed.get(name)) };
  const [group, rest] = takeGroup(asTyped(text));
  const all = rest.split(" ").filter(Boolean), fillers = ["job", "jobs", "id", "outcome", "and", facts.job, `${facts.job}s`];
  const words = all.length > 1 || group ? all.filter((word) => !fillers.includes(word)) : all;
  const terms = [group, ...words.map(termOf)].filter(Boolean), unclear = terms.find((term) => !term.test);
  if (unclear && name !== undefined && name !== text && !group) return { found: [], says: counted([]), missing: name };
  if (unclear) return { found: [], says: unclear.says, missing: group ? undefined : name };
  const found = jobs.filter((job) => terms.every((term) => term.test(job)));
  const id = facts.named ? undefined : words.find((word) => /^\d+$/.test(word));
  // Where every job is listed, a part of a name that has matches is not taken for the name of another.
  const isOutcome = words.every((word) => Object.entries(outcomeWords).flat().includes(word));
  const missing = group || found.length && (isOutcome || jobs.length === facts.results) ? undefined : name ?? (jobsNamed.has(id) ? undefined : id);
  return { found, says: `${counted(found)}: ${terms.map((term) => term.says).join(", ")}`, missing };
}

/**
 * Quotes what was typed, which has no line break.
 * @type {(text: string) => string}
 */
const shellWord = (text) => (/^[\w./:,+@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
