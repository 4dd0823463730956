"""One crawl on one, two and four workers, against a real Redis and a loopback site with latency.

python benchmarks/workers.py [speed] [kills]
"""

import random
import resource
import sys
import time
from collections import Counter, deque
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from servers import redis_server
from support import Reply, Site, crawl_args, finish, json_lines, page, redirect, start, wait_until

PAGES, LINKS, LATENCY = 1000, 50, 0.5
ROUNDS = 10


def worker(folder, name, redis, site, height):
    settings = ["-s", f"DOCCLASS_REDIS_URL={redis}", "-s", "DOCCLASS_WORKER_TIMEOUT=5"]
    arguments = crawl_args(
        "documents", *settings, start=f"{site.url}/0", query="hit", height=height
    )
    return start(*arguments, "-O", f"{name}.jsonl", cwd=folder)


def reported(folder, workers, site):
    """How often each path is in the feeds of these workers, once they have ended."""
    found = Counter()
    for name, process in workers.items():
        done = finish(process, timeout=900)
        assert done.returncode == 0, done.stderr
        items = json_lines(folder / f"{name}.jsonl")
        found.update(item["url"].removeprefix(site.url) for item in items)
    return found


def children_cpu():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def speed(folder, redis):
    rng, pages = random.Random(1), {}
    for number in range(PAGES):
        tree = [n for n in range(number * 40 + 1, number * 40 + 41) if n < PAGES]
        links = tree + rng.choices(range(PAGES), k=LINKS - len(tree))
        pages[f"/{number}"] = Reply(page("hit " + "word " * 2000, *links), wait=LATENCY)
    print("| Run | Seconds | Pages a second | CPU seconds | Pages reported | Fetched twice |")
    print("|---|---|---|---|---|---|")
    for count in (0, 1, 2, 4):
        with Site(pages) as site:
            began, cpu = time.monotonic(), children_cpu()
            url = redis if count else ""
            workers = {n: worker(folder, n, url, site, 9) for n in range(count or 1)}
            found = reported(folder, workers, site)
            wall, cpu = time.monotonic() - began, children_cpu() - cpu
        name = f"{count} on Redis" if count else "Alone, no Redis"
        twice = len(site.asked) - len(set(site.asked))
        cells = (name, f"{wall:.0f}", f"{PAGES / wall:.1f}", f"{cpu:.1f}", found.total(), twice)
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def random_site(rng, size=400):
    """Its pages, and the fewest links by which each is reached. A redirect counts for none."""
    links = {n: rng.sample(range(size), 4) for n in range(size)}
    moved = {n: rng.randrange(n) for n in rng.sample(range(1, size), size // 8)}
    pages = {
        f"/{n}": Reply(page("hit", *links[n]), wait=rng.choice([0, 0.05, 0.1, 1.5])) for n in links
    }
    pages |= {f"/{n}": redirect(f"/{target}") for n, target in moved.items()}
    depths, waiting = {}, deque([(0, 0)])
    while waiting:
        number, depth = waiting.popleft()
        while number in moved:
            number = moved[number]
        if f"/{number}" not in depths:
            depths[f"/{number}"] = depth
            waiting += [(link, depth + 1) for link in links[number]]
    return pages, depths


def kill_round(folder, redis, seed, height=5):
    rng = random.Random(seed)
    pages, depths = random_site(rng)
    expected = {path for path, depth in depths.items() if depth <= height}
    with Site(pages) as site:
        workers = {name: worker(folder, name, redis, site, height) for name in range(3)}
        moments = sorted(rng.sample(range(1, len(expected) * 3 // 4), 2))
        for name, moment in enumerate(moments):
            wait_until(lambda moment=moment: len(site.asked) >= moment, 300)
            victim = workers.pop(name)
            victim.kill()
            victim.communicate()
        found = reported(folder, workers, site)
    return Counter(
        pages=len(expected),
        lost=len(expected - found.keys()),
        too_deep=len(found.keys() - expected),
        reported_twice=found.total() - len(found),
    )


def kills(folder, redis):
    total = Counter()
    for seed in range(ROUNDS):
        total.update(kill_round(folder, redis, seed))
    print(f"{ROUNDS} crawls, each with two of three workers killed: {dict(total)}")


if __name__ == "__main__":
    parts = {"speed": speed, "kills": kills}
    with TemporaryDirectory() as name, redis_server(Path(name)) as (url, _):
        for part in sys.argv[1:] or parts:
            parts[part](Path(name), url)
