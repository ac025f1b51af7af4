-- longest_stage.sql for the files that to_parquet.sql writes.
COPY (
  WITH submits AS (
    SELECT job_id AS job, time AS t
    FROM read_parquet(getenv('TRACE') || '/task_events/*.parquet')
    WHERE event_type = 0
  ), finished AS (
    SELECT job_id AS job
    FROM read_parquet(getenv('TRACE') || '/job_events/*.parquet')
    WHERE event_type = 4
  ), marked AS (
    SELECT job, t, coalesce(
      t - lag(t) OVER (PARTITION BY job ORDER BY t) > coalesce(nullif(getenv('GAP_US'), '')::BIGINT, 600000000),
      true)::INT AS opens
    FROM submits SEMI JOIN finished USING (job)
  ), stages AS (
    SELECT job, count(*) AS submits
    FROM (SELECT job, sum(opens) OVER (PARTITION BY job ORDER BY t) AS stage FROM marked)
    GROUP BY job, stage
  )
  SELECT '(' || job || ',' || max(submits) || ')' FROM stages GROUP BY job ORDER BY job
) TO '/dev/stdout' (HEADER false, QUOTE '', DELIMITER '|');
