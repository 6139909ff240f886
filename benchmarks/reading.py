"""How long large files take to load: python benchmarks/reading.py [--rows 1000000]

Each file holds generated people, with an id and four values each. The time is that from the file to a ``HeteroData``,
the best of three, without the import of torch. Workbooks and JSON get a tenth of the rows.
"""

import argparse
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl

import geea_pyg


def people(rows: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    words = pl.Series(["".join(letters).title() for letters in random.choice(list("aeioulmnrsté"), (50_000, 7))])
    first, last, street = (words.gather(random.integers(len(words), size=rows)) for _ in range(3))
    return pl.DataFrame(
        {
            "id": random.permutation(rows),
            "name": first + " " + last,
            "born": pl.Series(random.integers(15_000, size=rows), dtype=pl.Int32).cast(pl.Date),
            "address": street + " Road, " + pl.Series(random.integers(200, size=rows)).cast(pl.String),
            "balance": random.integers(10**6, size=rows) / 100,
        }
    )


def write_database(frame: pl.DataFrame, path: Path) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"CREATE TABLE people ({', '.join(frame.columns)})")
        database.executemany("INSERT INTO people VALUES (?, ?, ?, ?, ?)", frame.cast({"born": pl.String}).iter_rows())


def write_triples(frame: pl.DataFrame, path: Path) -> None:
    head, tail = ("http://example.org/" + (pl.col("id") // n).cast(pl.String) for n in (5, 7))
    triples = frame.select(head=head, relation="r" + pl.col("born").dt.day().cast(pl.String), tail=tail)
    triples.write_csv(path, separator="\t")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    large = people(parser.parse_args().rows)
    small, other = large.head(len(large) // 10), pl.DataFrame({"id": ["x"], "name": ["Ida"]})
    files = {
        "people.csv": (large, pl.DataFrame.write_csv),
        "people.parquet": (large, pl.DataFrame.write_parquet),
        "people.sqlite": (large, write_database),
        "triples.tsv": (large, write_triples),
        "people.xlsx": (small, pl.DataFrame.write_excel),
        "people.jsonl": (small, pl.DataFrame.write_ndjson),
    }
    load_pair = geea_pyg.load_pair
    print("| File | Rows | MB | Seconds |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, (frame, write) in files.items():
            write(frame, path := Path(folder) / name)
            seconds = []
            for _ in range(3):
                started = time.perf_counter()
                load_pair(path, other)
                seconds.append(time.perf_counter() - started)
            print(f"| `{name}` | {len(frame):,} | {path.stat().st_size / 1e6:.0f} | {min(seconds):.1f} |", flush=True)


if __name__ == "__main__":
    main()
