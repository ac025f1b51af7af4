-- The jobs command and stages --detail, in DuckDB's SQL, from their descriptions alone. TRACE is the trace's folder.
CREATE TABLE task_events AS
SELECT column00 AS t, column02 AS job_id, column03 AS task, column05 AS kind, column08 AS priority
FROM read_csv(getenv('TRACE') || '/task_events/*.csv.gz', header = false);

CREATE TABLE job_events AS
SELECT column0 AS t, column2 AS job_id, column3 AS kind, column4 AS owner, column5 AS class, column7 AS logical_name
FROM read_csv(getenv('TRACE') || '/job_events/*.csv.gz', header = false);

CREATE TABLE told AS
SELECT job_id,
  first(owner ORDER BY t, owner) FILTER (owner IS NOT NULL) AS owner,
  first(class ORDER BY t, class) FILTER (class IS NOT NULL) AS class,
  first(logical_name ORDER BY t, logical_name) FILTER (logical_name IS NOT NULL) AS logical_name,
  min(t) FILTER (kind = 0) AS submit_us, min(t) FILTER (kind = 1) AS schedule_us,
  coalesce(min(t) FILTER (kind = 4), max(t) FILTER (kind IN (3, 5, 6))) AS end_us,
  CASE WHEN bool_or(kind = 4) THEN 'finish'
  ELSE ['fail', '', 'kill', 'lost'][(last(kind ORDER BY t, kind) FILTER (kind IN (3, 5, 6))) - 2] END AS outcome
FROM job_events GROUP BY job_id;

CREATE TABLE counted AS
SELECT job_id, max(priority) FILTER (kind = 0) AS priority,
  count(DISTINCT task) FILTER (kind = 0) AS tasks, count(*) FILTER (kind = 0) AS submits,
  count(*) FILTER (kind = 2) AS evictions, count(*) FILTER (kind = 3) AS failures, count(*) FILTER (kind = 5) AS kills
FROM task_events GROUP BY job_id;

CREATE TABLE stages AS
WITH marked AS (
  SELECT *, coalesce(t - lag(t) OVER (PARTITION BY job_id ORDER BY t) > 600000000, true)::INT AS opens FROM task_events WHERE kind = 0
), numbered AS (
  SELECT *, (sum(opens) OVER (PARTITION BY job_id ORDER BY t))::BIGINT AS stage, min(t) OVER (PARTITION BY job_id, task) AS debut FROM marked
)
SELECT job_id, stage, min(t) AS start_us, max(t) AS end_us, count(*) AS submits, count(DISTINCT task) AS tasks,
  count(DISTINCT task) FILTER (t = debut) AS new_tasks
FROM numbered GROUP BY job_id, stage;

CREATE TABLE jobs AS
SELECT job_id, owner AS "user", class AS scheduling_class, priority, logical_name, submit_us, schedule_us, end_us,
  coalesce(outcome, 'running') AS outcome, coalesce(tasks, 0) AS tasks, coalesce(submits, 0) AS submits,
  coalesce(evictions, 0) AS evictions, coalesce(failures, 0) AS failures, coalesce(kills, 0) AS kills,
  coalesce(stages, 0) AS stages, coalesce(largest, 0) AS largest
FROM told FULL JOIN counted USING (job_id)
  LEFT JOIN (SELECT job_id, count(*) AS stages, max(submits) AS largest FROM stages GROUP BY job_id) USING (job_id);

CREATE TABLE detail AS
SELECT s.* EXCLUDE (new_tasks), row_number() OVER (PARTITION BY job_id ORDER BY s.submits DESC, stage) = 1 AS largest, outcome,
  start_us - earliest <= 600000000 OR latest - s.end_us <= 600000000 AS at_edge, new_tasks
FROM stages s JOIN jobs USING (job_id),
  (SELECT min(t) AS earliest, max(t) AS latest FROM task_events WHERE t > 0 AND t < 9223372036854775807);

COPY (FROM jobs ORDER BY job_id) TO 'jobs-any.parquet';
COPY (FROM jobs WHERE outcome = 'finish' ORDER BY job_id) TO 'jobs-finish.parquet';
COPY (FROM detail ORDER BY job_id, stage) TO 'detail-any.parquet';
COPY (FROM detail WHERE outcome = 'finish' ORDER BY job_id, stage) TO 'detail-finish.parquet';
