"""Loads a program from a course, or from a student's own folder."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from autograder.course import authored
from autograder.course.authored import ALTERNATIVES, CONFIG, MISTAKES
from autograder.course.findings import AuthoringErrors, unless_faulty
from autograder.course.model import PROGRAM, Assignment, Files, Question, Rules, Variant, dotted_name, is_test_module
from autograder.course.program.layout import empty_package_files, is_part_of_tests, modules_behind, students_files
from autograder.course.program.pytest_config import unread_settings
from autograder.pysource import lexical

_QUESTION_MARK = re.compile(r"""\bquestion\(\s*["']([^"'\n]+)["']""")
_DOCTESTS = """import doctest


def load_tests(loader, tests, pattern):
    for module in {modules!r}:
        tests.addTests(doctest.DocTestSuite(module))
    for file in {texts!r}:
        tests.addTests(doctest.DocFileSuite(file, module_relative=False))
    return tests
"""


def load_program(course: Path, name: str) -> Assignment:
    """The released part of the assignment, together with what solutions/<name>/ holds."""
    errors: list[str] = []
    folder, solutions = course / "assignments" / name, course / "solutions" / name
    config, public = authored.read_config(folder / CONFIG, errors), _public_files(folder)
    secret = authored.read_secret_files(solutions, errors)
    editable = students_files(public, secret, config.settings.hand_in)
    homes = {folder for path in editable if path.endswith(".py") for folder in PurePosixPath(path).parents}
    empty = {path: data for path, data in empty_package_files(public).items() if PurePosixPath(path).parent in homes}
    editable, secret = sorted({*editable, *empty}), empty | secret
    if not editable:
        advice = (
            f"Give each solved file a starter with the same path in {folder}, or list the files that students "
            f'write from nothing in {folder / CONFIG}, as in hand_in = ["tip.py"].'
        )
        raise AuthoringErrors([*errors, f"{solutions}: none of its files is one that students hand in. {advice}"])
    errors += authored.unsolved(editable, secret, solutions)
    errors += [*unread_settings(folder, public), *unread_settings(solutions, secret)]
    own_helpers = modules_behind(editable, secret) - public.keys()
    reference = {path: data for path, data in secret.items() if path in editable or path in own_helpers}
    packages = {str(PurePosixPath(path).parent) for path in editable} - {"."}
    hidden = {
        path: data
        for path, data in secret.items()
        if path not in editable and (is_part_of_tests(path) or data != public.get(path))
        if path not in reference or str(PurePosixPath(path).parent) not in packages
    }
    visible = {path: public.pop(path) for path in list(public) if is_part_of_tests(path) and path not in editable}
    hidden = _with_fallback_tests(hidden, visible, reference)
    if not any(map(is_test_module, hidden)):
        errors.append(f"{solutions}: it has no tests. Add them, in files named test_*.py or *_test.py.")
    questions = _questions(hidden, reference, config.rules)
    assignment = Assignment(
        name=name,
        title=config.title or name,
        templates=(),
        questions=questions,
        files=public,
        reference=reference,
        blank={path: public[path] for path in editable if path in public},
        hidden_tests=hidden,
        visible_tests=visible,
        settings=config.settings,
        editable=tuple(editable),
        mistakes=tuple(_variants(solutions / MISTAKES, questions, errors)),
        alternatives=tuple(_variants(solutions / ALTERNATIVES, questions, errors)),
        runner=PROGRAM,
    )
    return unless_faulty(assignment, errors)


def load_released_program(folder: Path) -> tuple[Assignment, Files]:
    """The assignment in a student's own folder, and their work. Its settings list the files to hand in."""
    errors: list[str] = []
    config, files = authored.read_config(folder / CONFIG, errors), _public_files(folder)
    editable, name = config.settings.hand_in, folder.resolve().name
    visible = {path: files.pop(path) for path in list(files) if is_part_of_tests(path) and path not in editable}
    work = {path: files[path] for path in editable if path in files}
    assignment = Assignment(
        name,
        config.title or name,
        templates=(),
        questions=_questions(visible, work, config.rules),
        files=files,
        reference={},
        blank={},
        visible_tests=visible,
        settings=config.settings,
        editable=editable,
        runner=PROGRAM,
    )
    return unless_faulty(assignment, errors), work


def _public_files(folder: Path) -> Files:
    return {path: data for path, data in authored.read_files(folder).items() if path != CONFIG}


def _with_fallback_tests(hidden: Files, visible: Files, reference: Files) -> Files:
    """Without hidden tests the visible ones are graded, and without either the examples in the docstrings."""
    has_own = any(map(is_test_module, hidden))
    sources = (lexical.python_text(data) for path, data in hidden.items() if path.endswith(".py"))
    imported = lexical.words_near_imports("\n".join(sources))  # a helper may be named like a test
    replaced = {
        path for path in visible if has_own and is_test_module(path) and PurePosixPath(path).stem not in imported
    }
    tests = {path: data for path, data in visible.items() if path not in replaced} | hidden
    texts = [path for path, data in tests.items() if PurePosixPath(path).match("test*.txt") and b">>>" in data]
    documented = (path for path, data in reference.items() if path.endswith(".py") and b">>>" in data)
    modules = [] if any(map(is_test_module, tests)) else list(map(dotted_name, documented))
    if modules or texts:
        tests.setdefault("test_doctests.py", _DOCTESTS.format(modules=modules, texts=texts).encode())
    return tests


def _questions(tests: Files, reference: Files, rules: dict[str, Rules]) -> tuple[Question, ...]:
    """The questions as the tests' text shows them. Collecting the tests settles which there really are."""
    sources = (lexical.python_text(data) for path, data in reference.items() if path.endswith(".py"))
    defined = {name for source in sources for name in lexical.definitions(source)}
    mentioned: dict[str, set[str]] = {}
    for path in filter(is_test_module, tests):
        with suppress(SyntaxError, ValueError):  # collecting them reports it
            for node in ast.parse(lexical.python_text(tests[path])).body:
                if isinstance(node, ast.ClassDef | ast.FunctionDef) and re.search(r"def test", ast.unparse(node)):
                    text = ast.unparse(node)
                    usual = node.name if isinstance(node, ast.ClassDef) else PurePosixPath(path).stem
                    for name in _QUESTION_MARK.findall(text) or [usual]:
                        mentioned.setdefault(name, set()).update(defined & lexical.words(text))
    return tuple(
        Question(name, rules=rules.get(name, Rules()), names=tuple(sorted(mentioned.get(name, ()))))
        for name in {**mentioned, **rules}
    )


def _variants(folder: Path, questions: tuple[Question, ...], errors: list[str]) -> Iterator[Variant]:
    """Known answers: a folder of files that replace the reference's, or one file that redefines some of its names."""
    names = tuple(question.name for question in questions)
    for path in sorted(path for path in folder.glob("[!._]*") if path.is_dir() or path.suffix == ".py"):
        files = authored.read_files(path) if path.is_dir() else {}
        content = next((data for name, data in files.items() if name.endswith(".py")), b"") if files else b""
        content = path.read_bytes() if path.is_file() else content
        if module := authored.read_python(content, path, errors):
            yield Variant(path.name, content, " ".join((ast.get_docstring(module) or "").split()), names, files)
