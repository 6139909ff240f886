"""What the benchmarks share: a fresh process per measurement, and results that outlive an interruption."""

import json
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

_UNITS_PER_GB = 1e9 if sys.platform == "darwin" else 1e6


def peak_gb():
    """The most memory that this process has held."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / _UNITS_PER_GB


def in_fresh_process(function, *args):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def stored(path):
    """The keys and results in a JSON lines file."""
    entries = map(json.loads, path.read_text().splitlines() if path.exists() else ())
    return [(entry["key"], entry["result"]) for entry in entries]


def remembered(path, key, function, *args):
    """The result stored under ``key`` in a JSON lines file, computed and appended if it is not there."""
    for known, result in stored(path):
        if known == key:
            return result
    result = function(*args)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        print(json.dumps({"key": key, "result": result}), file=file)
    return result


def run_command(program, *arguments):
    """The seconds and the peak GB of one of this environment's programs."""
    command = [Path(sys.executable).with_name(program), *map(str, arguments)]
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=output, stderr=output).pid, 0)
        if status:
            output.seek(0)
            raise RuntimeError(output.read().decode())
    return time.perf_counter() - started, usage.ru_maxrss / _UNITS_PER_GB
