-- Rewrites the 2011 tables in TRACE as Parquet, with DuckDB's defaults, into the working directory.
COPY (
  FROM read_csv(getenv('TRACE') || '/task_events/*.csv*', header = false, auto_detect = false,
    columns = {time: 'BIGINT', missing_info: 'INT', job_id: 'BIGINT', task_index: 'BIGINT', machine_id: 'BIGINT',
               event_type: 'INT', user: 'VARCHAR', scheduling_class: 'INT', priority: 'INT', cpu_request: 'DOUBLE',
               memory_request: 'DOUBLE', disk_space_request: 'DOUBLE', different_machines_restriction: 'INT'})
) TO 'task_events/data.parquet';
COPY (
  FROM read_csv(getenv('TRACE') || '/job_events/*.csv*', header = false, auto_detect = false,
    columns = {time: 'BIGINT', missing_info: 'INT', job_id: 'BIGINT', event_type: 'INT', user: 'VARCHAR',
               scheduling_class: 'INT', job_name: 'VARCHAR', logical_job_name: 'VARCHAR'})
) TO 'job_events/data.parquet';
