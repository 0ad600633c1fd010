"""The fixtures' values when an author or a student runs plain pytest."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from autograder.candidate.shell import Shell
from autograder.course import native
from autograder.errors import AutograderError
from autograder.grading.plugin import Subjects
from autograder.grading.script import Script
from autograder.intake import read_work


def subjects_near(test_file: Path) -> Subjects:
    """It changes to the assignment's folder, where the code expects its data."""
    for folder in test_file.parents:
        course = folder.parent.parent
        if (course / "solutions" / folder.name).is_dir() and folder.name in native.assignment_names(course):
            assignment, home = native.load_assignment(course, folder.name), course / "assignments" / folder.name
            break
        if (folder / native.CONFIG).exists():
            assignment, home = native.load_release(folder), folder
            break
    else:
        raise AutograderError(f"{test_file} is in neither solutions/<name>/ nor a folder with an {native.CONFIG}.")
    os.chdir(home)
    sys.path.insert(0, str(home))
    cells = Script(read_work(assignment, assignment.reference or assignment.blank).notebooks[0]).cells
    student, reference = Shell(), Shell()
    for shell in (student, reference):
        shell.run_all(cells, seed=0)
    return Subjects(student.module, reference.module, home)
