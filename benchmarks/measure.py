"""What the benchmarks share: a fresh process per measurement, and results that outlive an interruption."""

import json
import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor


def peak_gb():
    """The most memory that this process has held."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def in_fresh_process(function, *args):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def remembered(path, key, function, *args):
    """The result stored under ``key`` in a JSON lines file, computed and appended if it is not there."""
    for line in path.read_text().splitlines() if path.exists() else ():
        if (entry := json.loads(line))["key"] == key:
            return entry["result"]
    result = function(*args)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        print(json.dumps({"key": key, "result": result}), file=file)
    return result
