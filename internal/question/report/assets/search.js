// Finds the listed jobs that a query means, and the job that it names if that is not listed.
"use strict";

const jobNamed = new Map(["raw", "name"].flatMap((form) => jobs.map((job) => [job[form], job])));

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
  if (facts.named) return [...all.filter((name) => jobNamed.has(name)), ...all.slice(1)];
  return all.filter((name) => /^\d+$/.test(name)).map((digits) => String(BigInt(digits)));
}

/** @type {(job: Job, word: string) => boolean} */
function holds(job, word) {
  return job.name.toLowerCase().includes(word) || job.value.toLowerCase().includes(word) || (outcomeWords[job.outcome]?.startsWith(word) ?? false);
}

/**
 * A query that names a listed job finds that job. Any other finds the jobs that hold all its words, in their
 * name, outcome or group. `missing` is the name of a job that was asked for and is not listed.
 * @type {(query: string) => {found: Job[], missing?: string}}
 */
function search(query) {
  const text = query.trim();
  if (!text) return { found: jobs };
  const [name] = namesIn(text);
  if (jobNamed.has(name)) return { found: [jobNamed.get(name)] };
  const words = text.toLowerCase().split(/\s+/), fillers = ["job", "jobs", "id", facts.job, `${facts.job}s`, facts.by];
  const wanted = words.length > 1 ? words.filter((word) => !fillers.includes(word)) : words;
  if (facts.by && words[0] === facts.by && wanted.length === 1) {
    const found = jobs.filter((job) => job.value.toLowerCase() === wanted[0]);
    if (found.length) return { found };
  }
  const found = jobs.filter((job) => wanted.every((word) => holds(job, word)));
  const id = facts.named || words[0] === facts.by ? undefined : wanted.find((word) => /^\d+$/.test(word));
  const missing = name ?? (jobNamed.has(id) ? undefined : id);
  // Where every job is listed, a part of a name that has matches is not taken for the name of another.
  const isOutcome = wanted.every((word) => Object.entries(outcomeWords).flat().includes(word));
  return { found, missing: found.length && (isOutcome || jobs.length === facts.results) ? undefined : missing };
}

/**
 * Quotes what was typed, which has no line break.
 * @type {(text: string) => string}
 */
const shellWord = (text) => (/^[\w./:,+@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
