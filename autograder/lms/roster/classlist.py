"""Reading a class list: an LMS's own export, or any table with a column of ids."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

from autograder.errors import AutograderError, Message
from autograder.lms.formats import LAYOUTS
from autograder.lms.layout import COLUMNS, Layout
from autograder.lms.model import HANDLES, Person
from autograder.lms.tables.reading import Table, parse_table


@dataclass
class ClassList:
    """A table, the kind of file that it was recognised as, and the students in it."""

    layout: Layout
    table: Table
    people: list[Person]


def parse_class_list(data: bytes, name: str, id_column: str = "") -> ClassList:
    """Read a file's bytes. `name` is for messages, and `id_column` names a column of ids with an unusual header."""
    if id_column:
        columns, identities, wanted = {**COLUMNS, "id": [id_column]}, {"id"}, f"the column {id_column}"
    else:
        columns, identities = COLUMNS, {*HANDLES, "student"}
        wanted = Message(
            "an ID, Username, Student ID or Email column",
            "(`autograder roster --id-column` names another)",
            browser="(“More about this list” names another)",
        )
    table = parse_table(data, name, columns, lambda found: not identities.isdisjoint(found), wanted)
    layout = next(layout for layout in LAYOUTS if layout.recognises(table))
    people = _distinct(layout.people(table), table)
    if not people:
        raise AutograderError(f"{name} lists no students. Download or save it again.")
    return ClassList(layout, table, people)


def _distinct(listed: list[Person], table: Table) -> list[Person]:
    """Drop repeated rows, and any email or number that several students share, since it identifies nobody."""
    people: dict[str, Person] = {}
    for person in listed:
        assert person.row
        if not person.keys:
            raise table.error(person.row, f"{person.name or 'this row'} has no id, username or email. Add one.")
        for value in person.keys.values():
            if re.fullmatch(r"\d[.,]\d+E\+\d+", value, re.IGNORECASE):
                problem = f"a spreadsheet has rounded an id to {value}. Use the file as it was downloaded."
                raise table.error(person.row, problem)
        first = people.setdefault(person.new_id, person)
        if (first.name, first.keys) != (person.name, person.keys):
            assert first.row
            raise table.error(person.row, f"{person.new_id} is also on line {first.row.line}. Give each their own id.")
    uses = Counter(value for person in people.values() for value in _handles(person))
    for person in people.values():
        best, *others = person.keys.items()
        person.keys = dict([best, *((k, v) for k, v in others if k not in HANDLES or uses[v.casefold()] == 1)])
    return list(people.values())


def _handles(person: Person) -> set[str]:
    return {value.casefold() for kind, value in person.keys.items() if kind in HANDLES}
