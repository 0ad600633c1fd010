"""A program from `new` to its feedback, beside a notebook in the same course."""

import io
import shutil

import autograder
from autograder.student.choosing import choose_files
from autograder.student.replies import Offer
from tests.grading.courses import write
from tests.web.school import open_school

RIGHT = "from parts.sums import add\ndef total(prices, discount):\n    return add(prices) * (1 - discount)\n"
WRONG = "def total(prices, off):\n    return sum(prices) - off  # as an amount\n"


def test_a_term_with_a_program(tmp_path):
    course = tmp_path / "course"
    autograder.init(course)
    autograder.new("shop", course=course, program=True)
    (validation,) = autograder.validate("shop", course=course, jobs=1)
    assert validation and validation.mutation.caught, validation.problems

    assert [each.name for each in autograder.release(course=course)] == ["example", "shop"]
    home = shutil.copytree(course / "release" / "shop", tmp_path / "home")
    assert not autograder.check(folder=home, quiet=True)
    write(home, {"pricing.py": RIGHT, "parts/sums.py": "add = sum"})
    assert autograder.check(folder=home, quiet=True)

    chosen = choose_files(Offer({"shop": ["pricing.py"]}, 10**6), "shop", [], home)
    write(course / "submitted" / "ada" / "shop", {name: path.read_bytes() for name, path in chosen.paths.items()})
    write(course / "submitted", {"bob.py": WRONG, "cy/shop/pricing.py": WRONG})
    autograder.grade("shop", course=course, jobs=1)
    rows = autograder.export("shop", course=course).data.decode("utf-8-sig").splitlines()
    assert [row.split(",")[0] for row in rows if ",passed" in row] == ["ada"]

    autograder.feedback("shop", course=course)
    page = (course / "feedback" / "bob" / "shop.html").read_text()
    assert "Your code" in page and "as an amount" in page and "is a share of the sum" in page
    assert "discount_as_amount" in autograder.report("shop", course=course).html


def test_a_program_in_the_web_app(tmp_path):
    autograder.init(tmp_path)
    autograder.new("shop", course=tmp_path, program=True)
    with open_school(tmp_path) as school:
        school.stage("open", "shop")
        ada = school.student("ada")
        assert "pricing.py" in ada.text("/work/shop") and b"pricing.py" in ada.get("/work/shop/release").data
        files = [(io.BytesIO(RIGHT.encode()), "pricing.py"), (io.BytesIO(b"add = sum"), "parts/sums.py")]
        assert "1 of 1 passed" in ada.checks(ada.post("/work/shop/attempts", files=files).location)
        school.wait_for_grades("shop")
        instructor = school.instructor()
        assert "TestTotal" in instructor.text("/class/shop/student?id=ada")
        assert instructor.get("/class/shop").status_code == 200
