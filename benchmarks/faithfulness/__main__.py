"""Requires that a sealed verdict equals that of plain Python, or is held.

    python -m benchmarks.faithfulness [--seed 0] [--pairs 200] [--copies 12] [--only FAMILY[.RECIPE] ...] [--case NAME]

Each pair of a generated test and an honest answer, right or wrong, is graded in both formats. Prints every case that is
held or different, then the three counts. Exits 1 if any is different.
"""

from __future__ import annotations

import argparse
import sys
from collections import Counter, defaultdict

from benchmarks.faithfulness.cases import Format
from benchmarks.faithfulness.compare import Agreement, Comparison, Verdict, compare
from benchmarks.faithfulness.generate import generate, recipes

QUESTIONS_PER_ASSIGNMENT = 50


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--pairs", type=positive, default=200)
    parser.add_argument("--copies", type=positive, default=12, help="how often each answer is graded in its batch")
    parser.add_argument("--only", nargs="+", default=[], metavar="FAMILY", help="families, or recipes as FAMILY.RECIPE")
    parser.add_argument("--case", metavar="NAME", help="grade just this one of the pairs, with no other beside it")
    options = parser.parse_args()
    if unknown := [name for name in options.only if not recipes([name])]:
        parser.error(f"there is no {unknown[0]}. The families are {', '.join(sorted({r.family for r in recipes()}))}")
    cases = [case for case in generate(options.seed, options.pairs, options.only) if options.case in (None, case.name)]
    if not cases:
        parser.error(f"there is no case {options.case}. Give the --seed, --pairs and --only of the run that named it")

    comparisons: list[Comparison] = []
    for start in range(0, len(cases), QUESTIONS_PER_ASSIGNMENT):
        print(f"{start} of {len(cases)} pairs graded", file=sys.stderr)
        for format in Format:
            for each in compare(cases[start : start + QUESTIONS_PER_ASSIGNMENT], format, options.copies):
                comparisons.append(each)
                if each.agreement is not Agreement.EQUAL:
                    print(each, end="\n\n", flush=True)
    print_counts(comparisons)
    return any(each.agreement is Agreement.DIFFERENT for each in comparisons)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def print_counts(comparisons: list[Comparison]) -> None:
    families: dict[str, Counter[Agreement]] = defaultdict(Counter)
    for each in comparisons:
        families[each.case.name.partition(".")[0]][each.agreement] += 1
    print(f"{'':12}" + "".join(f"{agreement:>11}" for agreement in Agreement))
    for family, counts in [*sorted(families.items()), ("all", sum(families.values(), Counter()))]:
        print(f"{family:12}" + "".join(f"{counts[agreement]:11}" for agreement in Agreement))
    passes = sum(each.plain is Verdict.PASS for each in comparisons)
    print(f"In plain Python, {passes} pass and {len(comparisons) - passes} fail.")


if __name__ == "__main__":
    sys.exit(main())
