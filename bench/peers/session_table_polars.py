"""The table of `jobstages sessions FILE`, for the log of sacct_log.sql, which has no GPUs and no job that waits.
Usage: python session_table_polars.py FILE
"""
import sys

import polars as pl

GAP_S = 600


def seconds(name: str) -> pl.Expr:
    return pl.col(name).str.to_datetime("%Y-%m-%dT%H:%M:%S", time_unit="ms").cast(pl.Int64) // 1000


def date(time: pl.Expr) -> pl.Expr:
    return pl.from_epoch(time, time_unit="s").dt.strftime("%Y-%m-%dT%H:%M:%SZ")


def by_session(time: str) -> pl.Expr:
    """A time after its session's number, so that one binary search serves all sessions."""
    return pl.col("number").cast(pl.Int64) * 2**32 + pl.col(time)


rows = pl.scan_csv(sys.argv[1], separator="|", quote_char=None, infer_schema=False)
opens = (pl.col("user") != pl.col("user").shift()) | (pl.col("t").diff() > GAP_S)
never_started = pl.col("cancelled") & (pl.col("began") == pl.col("ended"))
so_far = pl.int_range(1, pl.len() + 1)
sessions = (
    rows.filter(~pl.col("JobID").str.contains(".", literal=True))
    .select(user="User", id="JobID", t=seconds("Submit"), began=seconds("Start"), ended=seconds("End"), cores=pl.col("NCPUS").cast(pl.Int32),
            cancelled=pl.col("State").str.starts_with("CANCELLED"), failed=pl.col("State").is_in(["FAILED", "TIMEOUT"]))
    .unique(["user", "id", "t"])
    .with_columns(id=pl.col("id").str.split_exact("_", 1).struct[0].cast(pl.Int64), began=pl.when(~never_started).then("began"))
    .sort("user", "t")
    .with_columns(number=opens.fill_null(True).cum_sum())
    .with_columns(rate=so_far - by_session("t").search_sorted(by_session("t") - GAP_S, "left"),
                  there=so_far - by_session("ended").sort().search_sorted(by_session("t"), "left"))
    .group_by("number")
    .agg(pl.col("user").first(), start=pl.col("t").min(), end=pl.col("t").max(), jobs=pl.len(), calls=pl.col("id").n_unique(),
         peak_rate=pl.col("rate").max(), peak_jobs=pl.col("there").max(), mean_wait_s=(pl.col("began") - pl.col("t")).mean(),
         failed=pl.col("failed").mean(), core_hours=((pl.col("ended") - pl.col("began")) * pl.col("cores")).sum() / 3600)
    .with_columns(session=pl.col("number") - pl.col("number").min().over("user") + 1, start=date(pl.col("start")), end=date(pl.col("end")))
    .sort("peak_jobs", "number", descending=[True, False])
    .drop("number")
)
sessions.collect(engine="streaming").write_csv(sys.stdout.buffer)
