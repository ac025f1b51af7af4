"""longest_stage_polars.py for the 2019 trace. DIR holds instance_events/ and collection_events/."""
import sys

import polars as pl

GAP_US = 600_000_000


def table(name: str, *columns: str) -> pl.LazyFrame:
    # The trace quotes its integers. Comparing the codes as text spares casting most rows.
    schema = dict.fromkeys(("type", "collection_id", *columns), pl.String)
    return pl.scan_ndjson(f"{sys.argv[1]}/{name}/*.json.gz", schema=schema)


job = pl.col("collection_id").cast(pl.Int64).alias("job")
finished = table("collection_events").filter(pl.col("type") == "6").select(job)
opens = (pl.col("job") != pl.col("job").shift()) | (pl.col("t").diff() > GAP_US)
largest = (
    table("instance_events", "time", "collection_type")
    .filter(pl.col("type") == "0", pl.col("collection_type").ne_missing("1"))
    .select(job, t=pl.col("time").cast(pl.Int64))
    .join(finished, on="job", how="semi")
    .sort("job", "t")
    .group_by("job", opens.fill_null(True).cum_sum().alias("stage"))
    .len()
    .group_by("job")
    .agg(pl.col("len").max())
    .sort("job")
    .select(pl.format("({},{})", "job", "len"))
)
largest.collect(engine="streaming").write_csv(sys.stdout.buffer, include_header=False, quote_style="never")
