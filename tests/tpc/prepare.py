"""Makes a data set, with its queries and DuckDB's answers to them.

    prepare.py tpch|tpcds|clicks SCALE FOLDER

The folder gets TABLE.parquet, views.sql, qNN.sql and qNN.json. TPC's come from the installed
packages. A scale of clicks, which are in clicks.sql, is ten million rows.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
from duckdb_extensions import import_extension


def generate(db: duckdb.DuckDBPyConnection, suite: str, scale: str, folder: Path) -> list[str]:
    """Returns the queries."""
    if suite == "clicks":
        make, *queries = Path(__file__).with_name("clicks.sql").read_text().split(";")[:-1]
        db.execute(make, {"rows": int(float(scale) * 10_000_000)})
    else:
        import_extension(suite)
        db.execute(f"load {suite}")
        queries = [query for (query,) in db.sql(f"select query from {suite}_queries() order by query_nr").fetchall()]
    if suite == "tpch":
        generator = Path(sys.executable).with_name("tpchgen-cli")
        subprocess.run([generator, "parquet", "-s", scale, "--output-dir", folder], check=True)
    elif suite == "tpcds":
        db.execute("call dsdgen(sf = ?)", [float(scale)])
    for (table,) in db.sql("show tables").fetchall():
        db.table(table).write_parquet(str(folder / f"{table}.parquet"))
        db.execute(f"drop table {table}")
    return queries


def spark_string(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def cell(value: object) -> str:
    return "NULL" if value is None else str(value)


def main(suite: str, scale: str, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    db = duckdb.connect()
    db.execute("set default_null_order = 'nulls_first_on_asc_last_on_desc'")
    queries = generate(db, suite, scale, folder)

    views = ""
    for file in sorted(folder.glob("*.parquet")):
        db.read_parquet(str(file)).create_view(file.stem)
        path = spark_string(str(file))
        views += f"CREATE TEMPORARY VIEW {file.stem} USING parquet OPTIONS (path {path});\n"
    for number, query in enumerate(queries, 1):
        rows = [[cell(value) for value in row] for row in db.sql(query).fetchall()]
        (folder / f"q{number:02}.json").write_text(json.dumps(rows))
        # Spark quotes names with backticks.
        (folder / f"q{number:02}.sql").write_text(query.replace('"', "`"))
    (folder / "views.sql").write_text(views)  # last, since it marks the folder as complete


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]).resolve())
