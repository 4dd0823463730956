"""Finding the few rows and offers that resemble each other, in time linear in their number."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

from .arrays import Floats, Ints, best_in_group, ranks
from .parallel import in_threads
from .words import UNSEEN_TEXTS

# Postings read for one text. Its rarest n-grams come first, so a large table costs no more a text.
_BUDGET = 3000
_FOUND, _KEPT = 9, 5
_FLOOR, _ALIKE = 0.1, 0.38
_LARGE_POOL = 10_000
_HASH_BITS = 22
_CHUNK = 20_000


def vectors(texts: Sequence[str]) -> sparse.csr_matrix:
    """TF-IDF of the 3- and 4-character sequences in each text, at unit length."""
    parts = [texts[start : start + _CHUNK] for start in range(0, len(texts), _CHUNK)]
    matrix = sparse.vstack(in_threads(_grams, parts), format="csr")
    used, columns, counts = _compact(matrix.indices)
    rarity = np.log((len(texts) + UNSEEN_TEXTS) / counts).astype(np.float32)
    matrix = sparse.csr_matrix((rarity[columns], columns, matrix.indptr), (len(texts), used))
    lengths = np.sqrt(np.asarray(matrix.power(2).sum(axis=1)).ravel())
    matrix.data /= np.repeat(lengths, np.diff(matrix.indptr))
    return matrix


def _compact(hashes: Ints) -> tuple[int, Ints, Ints]:
    if len(hashes) < 1 << 16:
        _, columns, counts = np.unique(hashes, return_inverse=True, return_counts=True)
        return max(len(counts), 1), columns, counts
    counts = np.bincount(hashes)
    return (
        int(np.count_nonzero(counts)),
        (np.cumsum(counts > 0, dtype=np.int32) - 1)[hashes],
        counts[counts > 0],
    )


def _grams(texts: Sequence[str]) -> sparse.csr_matrix:
    padded = [f" {text} " for text in texts]
    letters = np.frombuffer("".join([*padded, "   "]).encode("utf-32-le", "replace"), np.uint32)
    owner = np.repeat(np.arange(len(texts), dtype=np.int64), list(map(len, padded)))
    beyond = np.append(owner, [-1] * 3)
    size, keys = len(owner), []
    hashes = np.zeros(size, np.uint32)
    for offset in range(4):
        hashes = (hashes ^ letters[offset : offset + size]) * np.uint32(2654435761)
        hashes ^= hashes >> 15
        if offset >= 2:
            inside = beyond[offset : offset + size] == owner
            keys.append((owner << _HASH_BITS | hashes >> (32 - _HASH_BITS))[inside])
    found = np.sort(np.concatenate(keys))
    found = found[np.diff(found, prepend=-1) > 0]
    starts = np.searchsorted(found, np.arange(len(texts) + 1) << _HASH_BITS)
    columns = (found & ((1 << _HASH_BITS) - 1)).astype(np.int32)
    shape = (len(texts), 1 << _HASH_BITS)
    return sparse.csr_matrix((np.ones(len(found), np.int8), columns, starts), shape)


def shortlist(
    rows: sparse.csr_matrix, offers: sparse.csr_matrix, sources: Ints
) -> tuple[Ints, Ints]:
    """Pairs of a row and an offer in which one is among the closest to the other."""
    row, offer = _nearest(rows, offers)
    offer_back, row_back = _nearest(offers, rows)
    row, offer = distinct(np.append(row, row_back), np.append(offer, offer_back))
    cosine = cosines(rows, offers, row, offer)
    kept = cosine > _FLOOR
    row, offer, cosine = row[kept], offer[kept], cosine[kept]
    of_row, of_offer = cosine / best_in_group(row, cosine), cosine / best_in_group(offer, cosine)
    near_offer = (ranks(offer, cosine) < _KEPT) & (of_offer > 0.55) & (of_row > 0.3)
    near_row = (ranks(row, cosine) < _KEPT) & (of_row > 0.6) & (of_offer > 0.45)
    kept = near_offer | near_row
    if offers.shape[0] > max(_LARGE_POOL, _KEPT * rows.shape[0]):
        # Most of such a pool resembles no row much. A row takes a few from each source.
        place = ranks(row << 32 | sources[offer], np.where(of_offer == 1, cosine, 0))
        is_next_best = (of_offer == 1) & (place < _KEPT) & (of_row > 0.4)
        is_promising = (cosine > _ALIKE) | (of_row > 0.85) | is_next_best
        kept &= best_in_group(offer, is_promising * 1.0) > 0
    return row[kept], offer[kept]


def distinct(row: Ints, offer: Ints) -> tuple[Ints, Ints]:
    """Each pair once, sorted."""
    keys = np.sort(row.astype(np.int64) << 32 | offer)
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return keys >> 32, keys & 0xFFFFFFFF


def cosines(rows: sparse.csr_matrix, offers: sparse.csr_matrix, row: Ints, offer: Ints) -> Floats:
    def of_chunk(start: int) -> Floats:
        chunk = slice(start, start + _CHUNK)
        return np.asarray(rows[row[chunk]].multiply(offers[offer[chunk]]).sum(axis=1)).ravel()

    parts = in_threads(of_chunk, range(0, len(row), _CHUNK))
    return np.concatenate([np.zeros(0), *parts]).clip(0, 1)


def _nearest(queries: sparse.csr_matrix, targets: sparse.csr_matrix) -> tuple[Ints, Ints]:
    index = targets.T.tocsr()
    postings = np.diff(index.indptr)

    def of_chunk(start: int) -> tuple[Ints, Ints]:
        chunk = _within_budget(queries[start : start + _CHUNK // 4], postings)
        found = sp_matmul_topn(chunk, index, top_n=_FOUND).tocoo()
        return found.row + start, found.col

    parts = in_threads(of_chunk, range(0, queries.shape[0], _CHUNK // 4))
    return np.concatenate([p[0] for p in parts]), np.concatenate([p[1] for p in parts])


def _within_budget(queries: sparse.csr_matrix, postings: Ints) -> sparse.csr_matrix:
    cost = postings[queries.indices].astype(np.int64)
    owner = np.repeat(np.arange(queries.shape[0]), np.diff(queries.indptr))
    order = np.argsort(owner << 32 | cost, kind="stable")
    spent = np.append(0, np.cumsum(cost[order]))
    queries.data[order[spent[:-1] - spent[queries.indptr[owner]] > _BUDGET]] = 0
    queries.eliminate_zeros()
    return queries
