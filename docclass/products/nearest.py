"""For each row, the few names in a whole shop that are most like it."""

import re
from collections.abc import Sequence
from itertools import pairwise

from docclass.products.attributes.words import fold

_ATOM = re.compile(r"[^\W\d_]+|\d+")
_MAX_ATOMS = 60
_PREFIX = 3


def nearest(
    names: Sequence[str], among: Sequence[str], count: int
) -> list[list[tuple[float, int]]]:
    """For each of `names`, up to `count` (similarity, place in `among`), the closest first."""
    from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
    from sparse_dot_topn import sp_matmul_topn

    if not names or not among:
        return [[] for _ in names]
    hashing = HashingVectorizer(
        analyzer=_terms, n_features=2**22, binary=True, norm=None, dtype="float32"
    )
    weighed = TfidfTransformer().fit_transform(hashing.transform([*names, *among]))
    rows, shop = weighed[: len(names)], weighed[len(names) :]
    best = sp_matmul_topn(rows, shop.T.tocsr(), top_n=count, sort=True)
    return [
        list(zip(best.data[start:end].tolist(), best.indices[start:end].tolist(), strict=True))
        for start, end in pairwise(best.indptr)
    ]


def _terms(name: str) -> list[str]:
    """Addresses drop or change punctuation, so `NP-FH100` must meet `npfh100` and `np-fh-100`."""
    atoms = _ATOM.findall(fold(name))[:_MAX_ATOMS]
    terms = [*atoms, *(f"{atom[:_PREFIX]}." for atom in atoms if atom.isalpha())]
    for place, atom in enumerate(atoms):
        if atom.isdigit():
            for start, end in ((place - 1, place + 1), (place - 2, place + 1), (place, place + 2)):
                if start >= 0 and end <= len(atoms):
                    terms.append("".join(atoms[start:end]))
    return terms
