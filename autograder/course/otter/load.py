"""Loads a master notebook or an autograder zip as it stands, without importing Otter."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from autograder.course import authored
from autograder.course.answers import with_answer_names
from autograder.course.findings import unless_faulty
from autograder.course.model import OTTER_CASES, Assignment, Files, Question, Role, Rules
from autograder.course.otter.archive import OtterArchive
from autograder.course.otter.config import GradingConfig
from autograder.course.otter.handout import OtterNotebook, check_call, check_cell
from autograder.course.otter.master import OtterMaster, is_master
from autograder.errors import AutograderError
from autograder.pysource import lexical
from autograder.results import exact

REFERENCE = "reference.ipynb"
_STAND_IN = "autograder.candidate.otter"
_SECONDS_WITHOUT_SOLUTION = 60


@dataclass
class Source:
    """What a master or a zip provides."""

    handout: OtterNotebook
    config: GradingConfig
    files: Files  # students have these
    graders_files: Files  # Otter puts these beside a submission only to grade it
    reference: Files
    is_free_form: bool = False  # see `Template`
    handed_in: tuple[str, ...] = ()
    written: dict[str, Question] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()


def name_of(path: Path) -> str:
    """Its stem, without the time that Otter adds to each new zip."""
    return re.sub(r"-autograder_\d{4}_[\dT_]+$", "", path.stem)


def read_source(path: Path, solutions: Path) -> Source:
    return _from_archive(path, solutions) if path.suffix.lower() == ".zip" else _from_master(path)


def _from_master(path: Path) -> Source:
    master = OtterMaster(path)
    config, handout = master.config, master.handout
    config.grading.require_supported(path)
    if not handout.questions:
        raise AutograderError(
            f"{path} is not an Otter master: no cell says BEGIN QUESTION.",
            "Name the notebook that you give to `otter assign`, or the autograder zip.",
        )
    private = [path, *([path.parent / config.config_file] if config.config_file else [])]
    files, graders, solved = (
        _support_files(path, key, getattr(config, key), private)
        for key in ("files", "autograder_files", "student_files")
    )
    solved = {name: data for name, data in solved.items() if name not in files}
    worth = {question.name: question.total for question in handout.questions}
    written = {
        name: Question(name, True, worth.get(name, Fraction()), prompt=prompt, model_answer=master.model_answers[name])
        for name, prompt in master.prompts.items()
    }
    reference = {path.name: handout.notebook(solved=True)} | solved
    return Source(handout, config.grading, files, graders, reference, False, tuple(solved), written)


def _support_files(master: Path, key: str, names: list[str], private: list[Path]) -> Files:
    """The files and folders that a setting lists, less the `private` ones that a folder may hold."""
    files: Files = {}
    for name in names:
        path, relative = master.parent / name, PurePosixPath(name)
        if not path.exists():
            raise AutograderError(f"{master} lists {name} under `{key}`, but there is no {path}. Put it back.")
        if relative.is_absolute() or ".." in relative.parts:
            relative = PurePosixPath(path.resolve().name)
        found = authored.read_files(path) if path.is_dir() else {"": path.read_bytes()}
        kept_back = {each.resolve() for each in private}
        files |= {
            str(relative / part): data for part, data in found.items() if (path / part).resolve() not in kept_back
        }
    return files


def _from_archive(path: Path, solutions: Path) -> Source:
    archive, name = OtterArchive(path), name_of(path)
    questions = list(archive.questions.values())
    solved = _solved_notebook(path)
    handout = archive.handout(solved) if solved else None
    remarks = ["A zip holds no written questions. To mark those here too, grade from the master notebook."]
    if handout:
        reference = {handout.name: handout.notebook(solved=True)}
        remarks *= any(cell.role is Role.ANSWER and cell.raw.kind != "code" for cell in handout.cells)
    else:
        reference, remarks = {}, []
    if not reference and not (solutions / REFERENCE).is_file():
        remarks.append(
            f"No solution lies beside {path.name}, so nothing was calibrated. The tests are not proved right, time "
            f"limits are {_SECONDS_WITHOUT_SOLUTION} s, students' code can read every support file, tests take "
            "given data from each student's notebook, and a test is held if it compares an object of the student's "
            "own class or takes its verdict from a function in their notebook. To calibrate, grade from the master, "
            f"or save a notebook that earns full marks as {solutions / REFERENCE}."
        )
    students = path.parent.parent / "student"
    files = {each: data for each, data in archive.files.items() if not handout or (students / each).is_file()}
    tests = "\n".join(question.python for question in questions)
    graders = {each: data for each, data in archive.files.items() if each not in files and _is_named(each, tests)}
    files = {each: data for each, data in archive.files.items() if each not in graders}
    free_form = OtterNotebook(
        f"{name}.ipynb", [check_cell(each, check_call(each.name)) for each in questions], questions
    )
    return Source(handout or free_form, archive.config, files, graders, reference, not handout, remarks=tuple(remarks))


def _solved_notebook(archive: Path) -> Path | None:
    """The notebook of the zip's name, or else the only one in the folder `autograder`, where Otter puts both."""
    beside = list(archive.parent.glob("*.ipynb"))
    named = [path for path in beside if path.stem == name_of(archive)]
    found = named or (beside if len(beside) == 1 and archive.resolve().parent.name == "autograder" else [])
    return found[0] if found and not is_master(found[0]) else None


def _is_named(file: str, code: str) -> bool:
    """Whether the code mentions the file, imports it, or mentions a folder that holds it."""
    path = PurePosixPath(file)
    folders = (re.search(rf"""["'/]{re.escape(folder)}["'/]""", code) for folder in path.parts[:-1])
    is_imported = path.suffix == ".py" and path.parts[0].removesuffix(".py") in lexical.imported_modules(code)
    return (
        path.name in code or is_imported or (any(folders) and not re.search(rf"{re.escape(path.parent.name)}/\w", code))
    )


def load_assignment(path: Path, solutions: Path) -> Assignment:
    """`solutions` is the folder that may add settings, rubrics, known answers and another reference."""
    source, errors = read_source(path, solutions), list[str]()
    handout, config = source.handout, source.config
    template = replace(handout.template(str(config.assignment_name or "")), is_free_form=source.is_free_form)
    tested = {question.name: question for question in handout.questions if question.cases}
    total = sum(question.total for question in tested.values())
    scale = exact(config.points_possible) / total if config.points_possible is not None and total else Fraction(1)
    places = {cell.question: cell.id for cell in template.cells if cell.role is Role.TEST}
    by_name = source.written | {name: Question(name, points=each.total * scale) for name, each in tested.items()}
    in_order = dict.fromkeys(cell.question for cell in template.cells if cell.question)
    questions = with_answer_names((by_name[name] for name in in_order), [template])

    options = authored.read_config(solutions / authored.CONFIG, errors)
    questions = authored.with_rules(questions, options, solutions / authored.CONFIG, errors)
    questions = authored.with_rubrics(questions, solutions / authored.RUBRIC, errors)
    strict = {name for name, each in tested.items() if each.all_or_nothing}
    questions = tuple(replace(q, rules=_all_or_nothing(q.rules)) if q.name in strict else q for q in questions)

    reference = source.reference
    if (solutions / REFERENCE).is_file():
        reference = reference | {template.name: (solutions / REFERENCE).read_bytes()}
    code = "\n".join(cell.solved for cell in handout.cells if cell.raw.kind == "code")
    hidden = {name: data for name, data in source.graders_files.items() if not _is_named(name, code)}
    hidden = {name: data for name, data in hidden.items() if name not in source.files}
    settings = replace(
        options.settings,
        preload=(_STAND_IN, *options.settings.preload),
        time_limit=options.settings.time_limit or (None if reference else _SECONDS_WITHOUT_SOLUTION),
    )
    assignment = Assignment(
        name=name_of(path),
        title=options.title or name_of(path),
        templates=(template,),
        questions=questions,
        files={name: data for name, data in (source.files | source.graders_files).items() if name not in hidden},
        reference=reference,
        blank={template.name: handout.notebook(solved=False)},
        hidden_tests=hidden,
        runner=OTTER_CASES,
        settings=settings,
        editable=source.handed_in,
        mistakes=authored.read_variants(solutions / authored.MISTAKES, questions, errors),
        alternatives=authored.read_variants(solutions / authored.ALTERNATIVES, questions, errors),
        secret_paths=(str(path.resolve()),),
        cases=tuple(
            case for name in places for case in tested[name or ""].checks(places[name], scale, config.show_hidden)
        ),
        reseeding=config.reseeding,
        pass_share=config.pass_share,
        remarks=source.remarks,
    )
    return unless_faulty(assignment, errors)


def _all_or_nothing(rules: Rules) -> Rules:
    return replace(rules, all_or_nothing=True)
