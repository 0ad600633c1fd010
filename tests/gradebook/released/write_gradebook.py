"""Writes grades.sql and grades.json. Run it with a checkout of commit 131c8df first on PYTHONPATH."""

import json
import os
import sqlite3
import tempfile
import zipfile
from fractions import Fraction
from pathlib import Path

import autograder
from autograder.gradebook.book import Gradebook
from tests.batch.lab import HALF, RIGHT, TESTS, WRONG, notebook, write, write_course

HERE = Path(__file__).resolve().parent
WORK = {"ada": (RIGHT, "Twice."), "bob": (HALF, "Squared."), "cy": (WRONG, "No idea."), "di": (RIGHT, "Ill.")}


def write_term(course):
    write(course / "class.csv", "username,name\nada,Ada Byron\nbob,Bob Kahn\ncy,Cy Ode\ndi,Di Ng\neve,Eve Roy\n")
    autograder.roster("class.csv")
    autograder.deadline("lab", due="2026-10-05 23:59", timezone="America/New_York", penalty=10)
    with zipfile.ZipFile("download.zip", "w") as archive:
        for day, (student, answers) in enumerate(WORK.items(), 5):
            archive.writestr(f"Lab_{student}_attempt_2026-10-0{day}-12-00-00_lab.ipynb", notebook(*answers))
    autograder.grade("lab", "download.zip")
    write(course / "solutions/lab/test_lab.py", TESTS.replace("[2, 5]", "[2, 0]"))
    autograder.grade("lab", stored=True)
    autograder.undo("lab")
    autograder.extend("lab", "cy", by="1d", reason="away")
    autograder.excuse("lab", "di", reason="ill")
    autograder.override("lab", "cy", 1, question="double", comment="For the attempt", reason="appeal")
    with Gradebook(course) as book:
        with book.edit("lab") as edit:
            edit.mark("ada", "essay", items=[1])
            edit.mark("bob", "essay", Fraction(3, 2))
            edit.mark("cy", "essay", Fraction(0))
        with book.database.write() as connection:
            asked = "'Look again', '2026-10-09T00:00:00+00:00'"
            connection.exec_driver_sql(f"INSERT INTO regrades VALUES (1, 'lab', 'bob', 'essay', {asked}, '', '', NULL)")
        return {student: [grade.status, str(grade.points)] for student, grade in book.grades("lab").items()}


if __name__ == "__main__":
    os.environ["AUTOGRADER_USER"] = "prof"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        (HERE / "grades.json").write_text(json.dumps(write_term(write_course(Path(folder)))) + "\n")
        (HERE / "grades.sql").write_text("\n".join(sqlite3.connect("grades.db").iterdump()) + "\n")
