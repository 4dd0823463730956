"""The matcher beside Splink and mutual-best TF-IDF, with no labels and one configuration.

python benchmarks/matching.py DATA

"Left out" uses weights that were fitted without the set being scored.
"""

import sys
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

from matching_cases import GENERATED, SAMPLES, SETS, read
from matching_peers import mutual_best, splink
from matching_weights import all_lessons, fit, matcher_with

from docclass.products.candidates import load_candidates
from docclass.products.catalogue import load_catalogue
from docclass.products.matching import Matcher, VectorSpaceMatcher

TRUSTED = ("abt-buy", "walmart-amazon", "wdc-block")
BANDS = 5


def ids(matches):
    return {(match.model.id, match.product.url) for match in matches}


def likely(matches):
    return ids(match for match in matches if match.score >= 0.5)


def f1(found, gold):
    return 2 * len(found & gold) / (len(found) + len(gold))


def timed(function, *args):
    start = time.process_time()
    return function(*args), time.process_time() - start


def run(matcher, rows, offers):
    return matcher.match(load_catalogue(rows).models, load_candidates(offers))


def left_out(data):
    """Counts for each set and kind of case, and the score and truth of every pair returned."""
    lessons = all_lessons(data)
    counts, scored = defaultdict(Counter), []
    for name in (*SETS, GENERATED):
        matcher = matcher_with(fit([each for each in lessons if each.case.set != name]))
        for case in (each.case for each in lessons if each.case.set == name):
            matches = matcher.match(case.models, case.products)
            merged = ids(match for match in matches if match.verdict == "matched")
            counts[name, case.kind].update(
                found=len(likely(matches)),
                found_right=len(likely(matches) & case.gold),
                gold=len(case.gold),
                merged=len(merged),
                merged_right=len(merged & case.gold),
                covered=len({row for row, _ in merged & case.gold}),
                stocked=len({row for row, _ in case.gold}),
            )
            if case.kind == "whole" and name != GENERATED:
                scored += [(m.score, (m.model.id, m.product.url) in case.gold) for m in matches]
    return counts, scored


def f1_of(count):
    return 2 * count["found_right"] / (count["found"] + count["gold"])


def trust(count):
    return count["merged_right"] / max(count["merged"], 1), count["covered"] / count["stocked"]


def header(*names):
    print(f"\n| {' | '.join(names)} |\n{'|---' * len(names)}|")


def line(name, cells):
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def beside_peers(data):
    results = {}
    for name in SETS:
        rows, offers, gold = read(data, name)
        ours, seconds = timed(run, Matcher(), rows, offers)
        theirs, their_seconds = timed(splink, rows, offers)
        found = (
            likely(ours),
            likely(run(VectorSpaceMatcher(), rows, offers)),
            mutual_best(rows, offers),
        )
        scores = [*(f1(each, gold) for each in found), max(f1(each, gold) for each in theirs)]
        results[name] = scores, (seconds, their_seconds)
    return results


def main(data):
    peers = beside_peers(data)
    counts, scored = left_out(data)
    header("F1", "Left out", "Shipped", "Vector space", "TF-IDF", "Splink", "CPU s", "Splink CPU s")
    table = {name: [f1_of(counts[name, "whole"]), *peers[name][0]] for name in SETS}
    table["Mean"] = list(map(mean, zip(*table.values(), strict=True)))
    times = {name: peers[name][1] for name in SETS}
    times["Mean"] = list(map(mean, zip(*times.values(), strict=True)))
    for name, scores in table.items():
        line(name, [*(f"{x:.3f}" for x in scores), *(f"{x:.1f}" for x in times[name])])

    kinds = ["whole", "half", *SAMPLES]
    header("`matched`: precision / coverage", *kinds)
    for name in (*TRUSTED, "Mean of these", "promap-en", "amazon-google", GENERATED):
        among = TRUSTED if name.startswith("Mean") else [name]
        both = (zip(*(trust(counts[each, kind]) for each in among), strict=True) for kind in kinds)
        line(name, (f"{mean(right):.3f} / {mean(covered):.2f}" for right, covered in both))
    present = ([f1_of(counts[name, k]) for name in SETS if (name, k) in counts] for k in kinds)
    line("Mean F1", (f"{mean(scores):.3f}" for scores in present))

    header("Score", "Pairs", "Share right")
    for band in range(BANDS):
        right = [truth for score, truth in scored if min(int(score * BANDS), BANDS - 1) == band]
        line(
            f"{band / BANDS:.1f} to {(band + 1) / BANDS:.1f}",
            [f"{len(right):,}", f"{mean(right):.2f}"],
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
