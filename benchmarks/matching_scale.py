"""The matcher's time and memory on invented catalogues, worker processes included.

python benchmarks/matching_scale.py [ROWS ...]
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import psutil
from matching_generated import generated

from docclass.products.matching import Matcher
from docclass.products.records import ModelTuple, ScrapedProduct


def measure(count):
    rows, offers, gold = generated(count)
    models = [ModelTuple(row["id"], row["name"], row) for row in rows]
    products = [ScrapedProduct(offer["id"], offer["name"]) for offer in offers]
    own, start, cpu = psutil.Process(), time.perf_counter(), time.process_time()
    peak, workers_cpu = 0, {}
    with ThreadPoolExecutor(1) as thread:
        job = thread.submit(Matcher().match, models, products)
        while wait([job], timeout=0.2).not_done:
            memory = own.memory_info().rss
            for worker in own.children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    memory += worker.memory_info().rss
                    workers_cpu[worker.pid] = sum(worker.cpu_times()[:2])
            peak = max(peak, memory)
    wall, cpu = time.perf_counter() - start, time.process_time() - cpu + sum(workers_cpu.values())
    found = {(match.model.id, match.product.url) for match in job.result() if match.score >= 0.5}
    f1 = 2 * len(found & gold) / (len(found) + len(gold))
    print(f"| {count:,} | {wall:.1f} | {cpu:.1f} | {peak / 2**30:.2f} | {f1:.3f} |", flush=True)


if __name__ == "__main__":
    print("| Rows, and offers | Wall s | CPU s | Peak GB | F1 |\n|---|---|---|---|---|")
    for count in sys.argv[1:] or [10_000, 100_000]:
        measure(int(count))
