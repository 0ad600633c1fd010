"""A synthetic class, as each LMS would describe it."""

import csv
import io
import zipfile
from contextlib import chdir
from zoneinfo import ZoneInfo

from click.testing import CliRunner

import autograder
from autograder.cli import main
from autograder.gradebook.book import Gradebook
from autograder.lms.download.members import Sought
from autograder.lms.download.reading import open_download
from tests.gradebook.records import outline, record, result

ZONE = ZoneInfo("Europe/Berlin")

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Lab 20 (7001),Lab 2 (loops) (7002),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,20.00,(read only)
"Müller, Jörg",31,00471,jmueller,A,1.00,,20.00
"Park, Min",32,00472,mpark,A,2.00,,40.00
"Park, Min",33,00473,m_park2,B,EX,,
"Adeyemi, Tola",34,00474,tola,B,,,
"Student, Test",39,,0123456789abcdef0123456789abcdef01234567,A,,,
"""
WORKSHEET = """\
Identifier,Full name,Email address,Status,Grade,Maximum grade,Grade can be changed,Last modified (submission),\
Last modified (grade),Feedback comments
Participant 501,Jörg Müller,jmueller@uni.example,Submitted for grading,,20.00,Yes,"Monday, 2 March 2026, 12:05 AM",-,Hi
Participant 502,Min Park,mpark@uni.example,Draft (not submitted),,20.00,Yes,"Sunday, 1 March 2026, 12:30 PM",-,
Participant 503,Min Park,m_park2@uni.example,Submitted for grading,,20.00,Yes,"Sunday, 1 March 2026, 9:00 AM",-,
Participant 504,Tola Adeyemi,tola@uni.example,No submission,,20.00,Yes,-,-,
"""
GROUP_WORKSHEET = """\
Identifier,Full name,Email address,Group,Grade,Maximum grade,Last modified (submission),Last modified (grade)
Participant 601,Jörg Müller,jmueller@uni.example,Team_7,,20,"1 March 2026, 9:00 AM",-
Participant 602,Min Park,mpark@uni.example,Team_7,,20,"1 March 2026, 9:00 AM",-
Participant 603,Tola Adeyemi,tola@uni.example,Owls,,20,-,-
"""
MOODLE = """\
First name,Last name,ID number,Email address,Assignment: Lab 2 (loops) (Real),Course total (Real),\
Last downloaded from this course
Jörg,Müller,00471,jmueller@uni.example,-,-,1772400000
Min,Park,00472,mpark@uni.example,-,-,1772400000
Min,Park,,m_park2@uni.example,-,-,1772400000
Tola,Adeyemi,00474,tola@uni.example,3.00,3.00,1772400000
"""
BLACKBOARD = """\
Last Name,First Name,Username,Student ID,Last Access,\
Total [Total Pts: up to 20 Score] |80,Lab_2 [Total Pts: 20 Score] |82
Müller,Jörg,jmueller,00471,,,Needs Grading
Park,Min,mpark,00472,,,Needs Grading
Park,Min,m_park2,00473,,,
Adeyemi,Tola,tola,00474,,3.00,3.00
Roe_PreviewUser,Sam,sroe_previewuser,,,,
"""
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,Email,\
Lab 2 Points Grade <Numeric MaxPoints:20 Weight:5>,End-of-Line Indicator
#00471,#jmueller,Müller,Jörg,jmueller@uni.example,,#
#00472,#mpark,Park,Min,mpark@uni.example,,#
#00473,#m_park2,Park,Min,m_park2@uni.example,,#
#00474,#tola,Adeyemi,Tola,tola@uni.example,,#
"""


class Course:
    def __init__(self, path):
        self.path = path
        self.book = Gradebook(path, create=True)

    def file(self, text, name="list.csv"):
        (path := self.path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def roster(self, text=None, **options):
        return autograder.roster(text and self.file(text), course=self.path, **options)

    def export(self, format, name="lab2", **options):
        return autograder.export(name, format=format, course=self.path, **options)

    def run(self, *arguments, input=None):
        with chdir(self.path):
            return CliRunner().invoke(main, [str(each) for each in arguments], input, catch_exceptions=False)

    def give(self, points, name="lab2", out_of=20, **options):
        results = {student: result(code=value) for student, value in points.items()}
        record(self.book, outline(name, code=out_of), results, **options)

    def points(self, name="lab2"):
        return {student: grade.points for student, grade in self.book.grades(name).items() if grade.attempt}

    def download(self, members, name="lab2", timezone=ZONE, file="download.zip"):
        """Takes a zip in. Each file holds its own name, unless `members` gives its bytes."""
        with zipfile.ZipFile(path := self.path / file, "w") as archive:
            for member in members:
                archive.writestr(member, members[member] if isinstance(members, dict) else member)
        with open_download(path, Sought(name, files=["lab2.ipynb"]), self.book, timezone) as download:
            download.record(self.book)
            hand_ins = [download.hand_in(attempt, self.book) for attempt in download.attempts]
        download.submissions = [hand_in.submission for hand_in in hand_ins]
        self.book.attempts.take_in(name, hand_ins)
        return download

    def grade_stored(self, points, name="lab2"):
        """Gives each student's latest attempt a result, without running it."""
        runs, stored = self.book.runs, self.book.attempts.of(name)
        run, shape = runs.start(name, "v1"), runs.add_outline(name, "v1", outline(name, code=20))
        for student, value in points.items():
            attempt = stored[student][-1]
            runs.assign(run, [(attempt.id, runs.add_results(shape, [(attempt.digest, result(code=value))])[0])])
        runs.update(run, outline=shape, finished=True)


def rows(data, encoding="utf-8-sig", separator=","):
    return list(csv.reader(io.StringIO(data.decode(encoding), newline=""), delimiter=separator))


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
