"""Seeded random edits: honest ones keep every point, and no input at all makes intake crash."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.course.model import Role
from autograder.errors import UnclearSubmission
from autograder.intake import read_work
from autograder.pysource import lexical
from tests.intake.cases import FILES, colab_export, jupyter_export, percent_export
from tests.intake.course import ANSWERS, Copy, cell, dumps
from tests.intake.running import assert_well_formed, failures, written

SCRATCH = ["len(DATA)", "1 / 0", "", "# to do", "scratch = [1]", "def unused():\n    pass", "not python ("]
JUNK = [None, True, -1, 1e400, "", "scale", "test_norm", "\ud800", [], [[]], ["a", 1], {}, {"grade_id": []}]


def edited_honestly(assignment, seed, answers=ANSWERS):
    """An answered copy after a few accidents, at most one to each cell, and their names."""
    rng, copy = random.Random(seed), Copy(assignment, answered=False)
    for name, source in answers.items():
        copy.set(name, source)
    steps = []
    for name in rng.sample(copy.names, rng.randint(1, 6)):
        other = rng.choice([None, *(each for each in copy.names if each != name)])
        kind = "markdown" if name == "why" else "code"
        edits = {
            "paste": lambda c, n, o, k: c.paste(n),
            "move": lambda c, n, o, k: c.move(n, o),
            "strip": lambda c, n, o, k: c.strip(n),
            "retype": lambda c, n, o, k: c.kind(n, rng.choice(["code", "markdown", "raw"])),
            "scratch": lambda c, n, o, k: c.add(n, rng.choice(SCRATCH)),
        }
        if name in answers:
            edits["stub"] = lambda c, n, o, k: c.paste(n, "stub", o)
            edits["below"] = lambda c, n, o, k: c.reset(n).add(n, answers[n], k)
            edits["last"] = lambda c, n, o, k: c.reset(n).cells.append(cell(answers[n], k))
            edits["anew"] = lambda c, n, o, k: c.add(n, answers[n], k).delete(n)
        elif name not in ANSWERS:
            edits["delete"] = lambda c, n, o, k: c.delete(n)
            edits["empty"] = lambda c, n, o, k: c.set(n, "")
        edit = rng.choice(list(edits))
        edits[edit](copy, name, other, kind)
        steps.append((edit, name, other))
    if rng.random() < 0.3:
        copy.strip()
        steps.append("strip all")
    return copy, steps


def check_honest(assignment, seed):
    copy, steps = edited_honestly(assignment, seed)
    work = read_work(assignment, copy.files())
    assert failures(assignment, work) == [], steps
    assert ANSWERS["why"] in written(work), steps
    assert_well_formed(assignment, work)


def test_honest_edits_keep_every_point(assignment):
    for seed in range(400):
        check_honest(assignment, seed)


def test_edits_earn_nothing_for_a_blank_answer(assignment):
    for seed in range(200):
        copy, steps = edited_honestly(assignment, seed, {k: v for k, v in ANSWERS.items() if k != "norm"})
        assert failures(assignment, read_work(assignment, copy.files())) == ["test_norm"], steps


def test_a_new_statement_typed_anywhere_is_kept(assignment):
    for seed in range(200):
        copy, steps = edited_honestly(assignment, seed)
        random.Random(seed).choice(copy.cells)["source"] += "\nmine = 'kept'"
        cells = read_work(assignment, copy.files()).notebooks[0].cells
        assert any("mine = 'kept'" in cell.source and cell.role is not Role.TRY_IT for cell in cells), steps


def test_any_json_shape_is_read_or_held(assignment):
    for seed in range(300):
        rng, document = random.Random(seed), json.loads(Copy(assignment).data())
        for _ in range(rng.randint(1, 12)):
            parent = document
            key = rng.choice(["cells"] * 30 + list(document))
            while isinstance(parent[key], dict | list) and parent[key] and rng.random() < 0.95:
                parent = parent[key]
                key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
            parent[key] = json.loads(json.dumps(rng.choice(JUNK)))
        with suppress(UnclearSubmission):
            work = read_work(assignment, {"ps1.ipynb": json.dumps(document).encode()})
            assert_well_formed(assignment, work)
            assert msgspec.json.encode(work)


def test_shuffled_lines_are_read_or_held(assignment):
    for seed in range(100):
        rng, copy = random.Random(seed), Copy(assignment)
        lines = rng.choice([jupyter_export, percent_export, colab_export])(copy).split("\n")
        for each in rng.sample(copy.cells, 5):
            each["source"] = "\n".join(rng.choices(lines, k=4))
        script = "\n".join(rng.choice(lines) if rng.random() < 0.2 else line for line in lines)
        for files in ({"ps1.py": script.encode()}, {"ps1.ipynb": dumps(rng.choices(copy.cells, k=20))}):
            with suppress(UnclearSubmission):
                givens = [c for c in read_work(assignment, files).notebooks[0].cells if c.role is Role.GIVEN]
                assert len(givens) == 2


def test_threads_read_alike(assignment):
    submissions = [make(Copy(assignment)) for make in FILES.values()]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda files: read_work(assignment, files), submissions))
    assert together == [read_work(assignment, files) for files in submissions]


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from([*"\n\n#'\"\\()@ x", '"""', "else", "\n# c\n"])).map("".join))
def test_statements_join_to_their_source(source):
    assert "".join(lexical.statements(source)) == source
