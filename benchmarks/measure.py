"""What the benchmarks share: a fresh process per measurement, so that peak memory is its own."""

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
