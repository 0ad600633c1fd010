"""What the search for forbidden calls costs for an honest submission, beside reading that submission.

Run in the course folder: python -m benchmarks.rules
"""

import time
from pathlib import Path
from statistics import median

from autograder.course import assignment_names, load_assignment
from autograder.course.rules import Rulebook
from autograder.grading.forbidden import breaches
from autograder.intake import read_work
from benchmarks.synthetic import submissions


def timed(function, *arguments):
    started = time.process_time()
    return function(*arguments), time.process_time() - started


def main():
    print(f"{'assignment':20}{'rules, µs':>10}{'reading, µs':>13}{'ratio':>7}")
    for name in assignment_names(Path()):
        assignment = load_assignment(Path(), name)
        rulebook = Rulebook(assignment)
        works, reading = zip(
            *(timed(read_work, assignment, s.files) for s in submissions(assignment, 100)), strict=True
        )
        rules = median(timed(breaches, rulebook, assignment, work, {})[1] for work in works)
        print(f"{name:20}{rules * 1e6:10.0f}{median(reading) * 1e6:13.0f}{rules / median(reading):7.2f}")


if __name__ == "__main__":
    main()
