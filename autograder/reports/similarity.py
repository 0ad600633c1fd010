"""Pairs of submissions that share unusual code. This is evidence for a person to read, and never changes a grade."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np

from autograder.reports.fingerprints import Hashes, grams

MAX_CODE = 200_000  # characters of one submission
MOST_SHARERS = 25  # keeps the work per fingerprint constant, however large the class
MIN_EVIDENCE = 20  # in fingerprints that only the pair has, which is about 50 tokens in a row; others count for less
MIN_SHARE = 0.35
MIN_LINES = 12  # or half of a submission; students often write one short function in the same way
PARTNERS = 5  # the most pairs that one submission brings


@dataclass(frozen=True)
class Author:
    """One submission's own code."""

    name: str
    code: str
    earlier: bool = False  # from another year: compared with this class, not with each other
    team: str = ""  # those who handed in together are not compared


@dataclass(frozen=True)
class Pair:
    """Two submissions with unusual code in common."""

    first: Author
    second: Author
    share: float  # of the unusual code of whichever has less of it, with rarer code counting for more
    fingerprints: int


class SimilarityIndex:
    """An inverted index from each fingerprint to the few who have it."""

    def __init__(self, authors: Iterable[Author], template: str = "") -> None:
        given = grams(template).hashes
        self.authors: list[Author] = []
        self._prints: list[Hashes] = []
        self._grams = lru_cache(maxsize=256)(grams)
        teams: set[str] = set()
        for author in authors:
            if author.team in teams:
                continue
            teams |= {author.team} - {""}
            found = self._grams(author.code[:MAX_CODE])
            self.authors.append(author)
            self._prints.append(np.setdiff1d(found.hashes[found.winnowed], given))
        self.most_sharers = min(max(len(self.authors) // 5, 3), MOST_SHARERS)
        common = _common(self._prints, self.most_sharers)
        self._ordinary = np.union1d(given, common)
        for number, prints in enumerate(self._prints):  # most are common, so the index is small without them
            self._prints[number] = prints[np.searchsorted(common, prints) == np.searchsorted(common, prints, "right")]
        rare = _joined(self._prints)
        owners = np.repeat(np.arange(len(self.authors), dtype=np.int32), [len(prints) for prints in self._prints])
        self._owners = owners[np.argsort(rare, kind="stable")]
        self._hashes, self._counts = np.unique(rare, return_counts=True)
        self._first = np.cumsum(self._counts) - self._counts
        self._weights = 1 / np.sqrt(np.maximum(self._counts - 1, 1))
        self._totals = np.bincount(self._owners, np.repeat(self._weights, self._counts), len(self.authors))

    def pairs(self) -> list[Pair]:
        """The strongest evidence first: all of three lines is less than most of a hundred."""
        found: dict[tuple[int, int], Pair] = {}
        for number, author in enumerate(self.authors):
            if not author.earlier:
                partners = sorted(self._partners(number), reverse=True)
                long = (partner for partner in partners if self._is_long(author, self.authors[partner[2]]))
                for share, count, other in islice(long, PARTNERS):
                    low, high = sorted((number, other))
                    found[low, high] = Pair(self.authors[low], self.authors[high], share, count)
        return sorted(found.values(), key=lambda pair: -pair.share * pair.fingerprints**0.5)

    def matched_lines(self, author: Author, other: Author) -> set[int]:
        """The lines of `author`'s code, counted from 0, that the pair's score rests on."""
        code = author.code[:MAX_CODE]
        own, theirs = self._grams(code), self._grams(other.code[:MAX_CODE])
        shared = own.winnowed & np.isin(own.hashes, theirs.hashes) & ~np.isin(own.hashes, self._ordinary)
        line_ends = np.cumsum([len(line) + 1 for line in code.split("\n")])
        firsts, lasts = (np.searchsorted(line_ends, at[shared], side="right") for at in (own.starts, own.ends - 1))
        return {line for first, last in zip(firsts, lasts, strict=True) for line in range(first, last + 1)}

    def _is_long(self, first: Author, second: Author) -> bool:
        """Whether the match covers enough lines of either one. A copy may have been squeezed onto fewer."""
        return any(
            len(self.matched_lines(author, other)) >= min(MIN_LINES, (author.code.count("\n") + 1) / 2)
            for author, other in ((first, second), (second, first))
        )

    def _partners(self, number: int) -> Iterator[tuple[float, int, int]]:
        """The share, the number of common fingerprints and the index of each author who resembles this one."""
        rows = np.searchsorted(self._hashes, self._prints[number])
        lengths = self._counts[rows]
        postings = np.repeat(self._first[rows] - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
        others, which, counts = np.unique(self._owners[postings], return_inverse=True, return_counts=True)
        shared = np.bincount(which, np.repeat(self._weights[rows], lengths), len(others))
        shares = shared / np.minimum(self._totals[others], self._totals[number])
        alike = (others != number) & (shared >= MIN_EVIDENCE) & (shares >= MIN_SHARE)
        return zip(shares[alike].tolist(), counts[alike].tolist(), others[alike].tolist(), strict=True)


def _joined(prints: list[Hashes]) -> Hashes:
    return np.concatenate([np.empty(0, np.uint64), *prints])


def _common(prints: list[Hashes], most: int) -> Hashes:
    """Those that occur more than `most` times, sorted."""
    ordered = _joined(prints)
    ordered.sort()
    is_common = ordered[most:] == ordered[:-most]
    is_common[1:] &= ordered[1:-most] != ordered[: -most - 1]  # only the first of each
    return np.compress(is_common, ordered[:-most])
