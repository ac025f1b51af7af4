"""Each user's largest session in sacct's output, with each job counted once. Usage: python sacct_polars.py FILE

It answers as jobstages --task_input FILE does, if no job array is pending.
"""
import sys

import polars as pl

GAP_US = 600_000_000

rows = pl.scan_csv(sys.argv[1], separator="|", quote_char=None, infer_schema=False)
opens = (pl.col("job_id") != pl.col("job_id").shift()) | (pl.col("t").diff() > GAP_US)
largest = (
    rows.filter(~pl.col("JobID").str.contains(".", literal=True))
    .select(job_id="User", task="JobID", t=pl.col("Submit").str.to_datetime("%Y-%m-%dT%H:%M:%S", time_unit="us").cast(pl.Int64))
    .unique()
    .drop("task")
    .sort("job_id", "t")
    .group_by("job_id", opens.fill_null(True).cum_sum().alias("stage"))
    .len()
    .group_by("job_id")
    .agg(submits=pl.col("len").max())
    .sort("job_id")
)
largest.collect(engine="streaming").write_csv(sys.stdout.buffer)
