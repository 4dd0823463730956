"""CPU time and memory of crawling and searching a loopback site, beside other crawlers.

    python benchmarks/crawl.py [PART ...]      # peers, queries, memory, scale

CPU time is user and system time of the whole command, start-up and workers included.
"""

import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from crawl_site import PHRASE, WORDS

PAGES = 2000
HERE = Path(__file__).parent
PEERS = {
    "fetch_only": "Scrapy, fetching only",
    "crawl_spider": "Scrapy's CrawlSpider",
    "crawlee": "Crawlee's ParselCrawler",
    "crawlee_tuned": "Crawlee, tuned",
}


@contextmanager
def served(pages):
    command = [sys.executable, HERE / "crawl_site.py", str(pages)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def measure(name, pages, arguments, folder):
    began = time.monotonic()
    with (folder / "output").open("w") as output:
        process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=output)
        _, status, used = os.wait4(process.pid, 0)
    assert status == 0, f"{name} failed"
    cpu, wall = used.ru_utime + used.ru_stime, time.monotonic() - began
    printed = (folder / "output").read_text().strip()
    found = printed or len((folder / "hits.jsonl").read_bytes().splitlines())
    megabytes = used.ru_maxrss / 1024
    print(f"| {name} | {cpu:.1f} | {pages / cpu:.0f} | {wall:.1f} | {megabytes:.0f} | {found} |")
    sys.stdout.flush()


def docclass(name, start, pages, folder, **given):
    given = {"start": start, "height": 10, **(given or {"query": f'"{PHRASE}"'})}
    command = ["-m", "docclass", "crawl", "documents", "-O", "hits.jsonl"]
    command += ["-s", "DOWNLOAD_DELAY=0", "-s", "DOCCLASS_SUMMARY=0"]
    measure(name, pages, command + [f"-a{key}={value}" for key, value in given.items()], folder)


def write_queries(path):
    """Phrases, conjunctions, prefixes and proximity over the site's rarer words."""
    rng = random.Random(2)
    forms = ['"{} {}"', "{} AND {}", "{}* AND {}", "{} NEAR/5 {}", "({} OR zzyzx) AND {}"]
    rare = [word for word in WORDS[5000:] if len(word) > 5]
    queries = [f'"{PHRASE}"', *(rng.choice(forms).format(*rng.sample(rare, 2)) for _ in range(999))]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("name", "query"), *enumerate(queries)])


def main(parts):
    print("| Run | CPU s | Pages a CPU s | Wall s | Peak MB | Pages with a hit |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name, served(PAGES) as start:
        folder = Path(name)
        docclass("docclass", start, PAGES, folder)
        for peer, title in PEERS.items() if "peers" in parts else ():
            measure(
                title, PAGES, [HERE / "crawl_peers.py", peer, start, str(PAGES), PHRASE], folder
            )
        if "queries" in parts:
            write_queries(folder / "queries.csv")
            docclass("docclass, 1,000 queries", start, PAGES, folder, queries="queries.csv")
        for run in ("first", "second") if "memory" in parts else ():
            given = {"query": f'"{PHRASE}"', "remember": "true"}
            docclass(f"docclass, `remember`, {run} run", start, PAGES, folder, **given)
        if "scale" in parts:
            with served(10 * PAGES) as larger:
                docclass("docclass, 20,000 pages", larger, 10 * PAGES, folder)


if __name__ == "__main__":
    main(sys.argv[1:] or ["peers", "queries", "memory", "scale"])
