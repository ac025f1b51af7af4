"""Writes the task events of testdata/rules as each tool writes Parquet. Run it in this folder, with
the duckdb command, fastparquet, pandas, polars and pyarrow installed.

Files named dated-* leave out the times 0 and 2^63-1, which no timestamp holds. Files named 2019-* are
made from testdata/rules-2019.
"""
import json
import subprocess

import pandas
import polars
import pyarrow as pa
import pyarrow.parquet as pq

DATA = "../../../../testdata/"
NAMES = ("time missing_info job_id task_index machine_id event_type user scheduling_class priority "
         "cpu_request memory_request disk_space_request different_machines_restriction").split()
TYPES = "SUBMIT SCHEDULE EVICT FAIL FINISH KILL LOST UPDATE_PENDING UPDATE_RUNNING".split()

frame = pandas.read_csv(DATA + "rules/task_events.csv", names=NAMES)
few = frame[["time", "job_id", "task_index", "event_type"]]
dated = few[(few.time > 0) & (few.time < 2**63 - 1)]
named = few.assign(event_type=[TYPES[code] for code in few.event_type])


def arrow(name, rows, types={}, **options):
    table = pa.Table.from_pandas(rows, preserve_index=False).replace_schema_metadata()
    for column, kind in types.items():
        table = table.set_column(table.column_names.index(column), column, table[column].cast(kind, safe=False))
    pq.write_table(table, name + ".parquet", store_schema=False, **options)


def duck(name, rows, columns, options=""):
    query = f"COPY (SELECT {columns} FROM read_csv('/dev/stdin')) TO '{name}.parquet' (FORMAT parquet {options})"
    subprocess.run(["duckdb", "-c", query], input=rows.to_csv(index=False), text=True, check=True)


duck("duckdb", frame, "* REPLACE (different_machines_restriction = 1 AS different_machines_restriction)")
duck("duckdb-v2-lz4", named, "*", ", PARQUET_VERSION v2, COMPRESSION lz4_raw, DICTIONARY_SIZE_LIMIT 0")
duck("duckdb-decimals", few, "time::DECIMAL(38, 9) AS time, job_id::DECIMAL(18, 3) AS job_id, "
     "task_index::DECIMAL(4, 0) AS task_index, event_type::UTINYINT AS event_type")
duck("dated-duckdb-local", dated, "* REPLACE (make_timestamp(time) AS time)")

frame.to_parquet("pandas.parquet")
few.astype(float).to_parquet("pandas-floats-gzip.parquet", compression="gzip")
named.astype({"event_type": "category"}).to_parquet("pandas-categories-brotli.parquet", compression="brotli")
durations = dated.assign(time=pandas.to_timedelta(dated.time * 1000, unit="ns"))
durations.to_parquet("dated-pandas-durations.parquet")
durations.to_parquet("dated-fastparquet-durations.parquet", engine="fastparquet")
frame.to_parquet("fastparquet-lz4.parquet", engine="fastparquet", compression="lz4")

polars.from_pandas(frame).write_parquet("polars.parquet")
polars.from_pandas(dated).with_columns((polars.col("time") * 1000).cast(polars.Datetime("ns", "UTC"))).write_parquet("dated-polars-ns.parquet")

arrow("dated-arrow-int96", dated, {"time": pa.timestamp("us", "UTC")}, flavor="spark")
arrow("arrow-plain", few, use_dictionary=False, compression="none")
arrow("arrow-small-pages", few, row_group_size=20, data_page_size=40, write_batch_size=3, compression="none", write_page_checksum=True)
arrow("arrow-v2-unsigned", few, {"time": pa.uint64(), "job_id": pa.uint64(), "task_index": pa.uint32()}, data_page_version="2.0", compression="zstd")
arrow("arrow-strings-split", named, {"job_id": pa.string()}, use_dictionary=False, column_encoding={
    "time": "BYTE_STREAM_SPLIT", "job_id": "DELTA_BYTE_ARRAY", "task_index": "DELTA_BINARY_PACKED", "event_type": "PLAIN"})

# The time is the field "stamp" of the struct "time", and so is found by the name timestamp.
table = pa.Table.from_pandas(durations, preserve_index=False).replace_schema_metadata()
nested = pa.StructArray.from_arrays([table["time"].combine_chunks()], ["stamp"])
pq.write_table(table.set_column(0, "time", nested), "dated-arrow-nested-durations.parquet")

# BigQuery's export of the 2019 trace: every column optional, with a struct and a list of structs.
rows = [json.loads(line) for line in open(DATA + "rules-2019/instance_events.json")]
numbers = ["time", "type", "collection_id", "collection_type", "instance_index"]
pq.write_table(pa.Table.from_pylist([row | {n: None if row.get(n) is None else int(row[n]) for n in numbers} for row in rows]),
               "2019-nested.parquet.gz", compression="gzip", store_schema=False)
