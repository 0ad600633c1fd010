"""Recall and false alarms on synthetic classes with planted copies, and how the search grows with the class.

    python -m benchmarks.similarity [--copydetect PATH/TO/PYTHON]

copydetect is run by the given interpreter, with its default settings and the template as boilerplate.
"""

import argparse
import json
import subprocess
import tempfile
import time
import tracemalloc
from collections import Counter
from pathlib import Path

from autograder.reports.similarity import Author, SimilarityIndex
from benchmarks.planted_copies import DISGUISES, TEMPLATE, PlantedClass, planted_class

COPYDETECT = """
import json, pathlib, copydetect
detector = copydetect.CopyDetector(["class"], boilerplate_dirs=["template"], extensions=["py"], silent=True)
detector.run()
pairs = sorted(detector.get_copied_code_list(), key=lambda pair: -max(pair[:2]))
print(json.dumps([[pathlib.Path(name).stem for name in pair[2:4]] for pair in pairs]))
"""


def our_pairs(planted: PlantedClass) -> list[frozenset[str]]:
    index = SimilarityIndex((Author(name, code) for name, code in planted.code.items()), TEMPLATE)
    return [frozenset((pair.first.name, pair.second.name)) for pair in index.pairs()]


def copydetect_pairs(planted: PlantedClass, python: str) -> list[frozenset[str]]:
    with tempfile.TemporaryDirectory() as folder:
        for name, files in (("class", planted.code), ("template", {"template": TEMPLATE})):
            Path(folder, name).mkdir()
            for student, code in files.items():
                Path(folder, name, f"{student}.py").write_text(code)
        output = subprocess.run([python, "-c", COPYDETECT], cwd=folder, check=True, capture_output=True).stdout
    return list(dict.fromkeys(map(frozenset, json.loads(output))))


def show_quality(tool: str, classes: list[PlantedClass], rankings: list[list[frozenset[str]]], seconds: float) -> None:
    planted, found, at_the_top, false_alarms = Counter[str](), Counter[str](), 0, 0
    for one, ranked in zip(classes, rankings, strict=True):
        planted.update(one.copies.values())
        found.update(one.copies[pair] for pair in ranked if pair in one.copies)
        at_the_top += sum(pair in one.copies for pair in ranked[: len(one.copies)])
        false_alarms += sum(pair not in one.copies for pair in ranked)
    print(
        f"  {tool}: found {found.total()} of {planted.total()}, {false_alarms} false alarms, {seconds:.1f} s; "
        f"{at_the_top} found if only as many pairs are read as were planted"
    )
    print("    " + "; ".join(f"{name} {found[name]}/{planted[name]}" for name in DISGUISES if planted[name]))


def cost(students: int) -> tuple[float, float]:
    planted = planted_class(students, seed=0)
    started = time.process_time()
    our_pairs(planted)
    seconds = time.process_time() - started
    tracemalloc.start()
    our_pairs(planted)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    print(f"{students} students: {seconds:.2f} CPU s, {peak:.0f} MB")
    return seconds, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copydetect", metavar="PYTHON", help="an interpreter that has copydetect installed")
    python = parser.parse_args().copydetect
    tools = {"autograder": our_pairs} | ({"copydetect": lambda one: copydetect_pairs(one, python)} if python else {})
    # The thresholds were chosen on seeds from 100 up.
    for students, seeds in ((50, range(5)), (500, range(1))):
        print(f"{len(seeds)} x {students} synthetic students")
        classes = [planted_class(students, seed) for seed in seeds]
        for tool, search in tools.items():
            started = time.perf_counter()
            rankings = list(map(search, classes))
            show_quality(tool, classes, rankings, time.perf_counter() - started)
    (seconds, memory), (more_seconds, more_memory) = cost(500), cost(5000)
    print(
        f"Ten times the class: {more_seconds / seconds:.1f} times the time, {more_memory / memory:.1f} times the memory"
    )
    assert more_seconds < 15 * seconds and more_memory < 15 * memory, "the search grows faster than the class"


if __name__ == "__main__":
    main()
