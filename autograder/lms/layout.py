"""A plain class list, which each LMS's export refines."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fractions import Fraction

from autograder.gradebook.numbers import parse_number
from autograder.lms.model import Column, Marks, Person
from autograder.lms.tables.reading import Row, Table, squash

_SPELLINGS = {
    "id": "ID, Identifier, Identifiant, Identificador",
    "username": "Username, SIS Login ID, Login ID, Login, Login name, User ID, User, NetID, UID, Account, "
    "Anmeldename, Benutzername, Nom d'utilisateur, Nombre de usuario, Gebruikersnaam",
    "student_id": "Student ID, SIS User ID, OrgDefinedId, ID number, Student number, Student no, SID, "
    "Student ID number, Matriculation number, Registration number, Roll number, Roll no, Matrikelnummer, "
    "ID-Nummer, Studentnummer, Numéro d'identification, Numéro étudiant, Número de ID, Matrícula, "
    "学号, 学籍番号, 학번",
    "email": "Email, Email address, Student email, Mail, E-Mail-Adresse, Adresse de courriel, Courriel, "
    "Adresse e-mail, Dirección de correo, Correo electrónico, Correo, E-mailadres",
    "first_name": "First name, Given name, Given names, Forename, First, Vorname, Prénom, Nombre, Voornaam",
    "last_name": "Last name, Surname, Family name, Last, Nachname, Nom de famille, Nom, Apellido(s), Achternaam",
    "name": "Full name, Student name, Name, Vollständiger Name, Nom complet, Nombre completo, Naam, 姓名, 氏名, 이름",
    "student": "Student",
    "group": "Group, Group name, Team, Gruppe, Groupe, Grupo, Groep",
    "section": "Section, Sections, Section name, Lab section",
    "role": "Role",
    "github": "GitHub username, GitHub, GitHub login, GitHub user, GitHub account, GitHub handle",
    # Moodle's grading worksheet
    "status": "Status, Statut, Estado",
    "grade": "Grade, Bewertung, Note, Calificación",
    "maximum": "Maximum grade, Bestwertung, Note maximale, Calificación máxima",
    "changeable": "Grade can be changed, Bewertung kann geändert werden, La note peut être modifiée",
    "due": "Due date, Fälligkeitsdatum, Abgabetermin, Date de remise, Date limite, Fecha de entrega",
    "submitted": "Last modified (submission), Zuletzt geändert (Abgabe), Dernière modification (travail remis), "
    "Última modificación (entrega)",
    "graded": "Last modified (grade), Zuletzt geändert (Bewertung), Dernière modification (note), "
    "Última modificación (calificación)",
    # Columns that tell whose export it is
    "last_access": "Last Access",
    "downloaded": "Last downloaded from this course, Zuletzt aus diesem Kurs geladen, "
    "Dernier téléchargement depuis ce cours, Última descarga de este curso",
    "end_of_line": "End-of-Line Indicator",
}
COLUMNS = {name: labels.split(", ") for name, labels in _SPELLINGS.items()}
_NO_VALUE = ("", "-", "n/a")
_STAFF = {"teacher", "instructor", "ta", "teachingassistant", "grader", "observer", "designer"}
_TOTALS = {"total", "totals", "average", "mean", "sum", "count"}


class Layout:
    """How to read one kind of table, and how to write the file that goes back. Each LMS's export has a subclass."""

    lms = ""
    title = "class list"

    def recognises(self, table: Table) -> bool:
        return True

    def key_fields(self, table: Table) -> dict[str, str]:
        """Each kind of identity and the field that holds it, the best student id first."""
        fields = {kind: kind for kind in ("id", "username", "student_id", "email")}
        if "id" not in table.positions and not any(" " in row["student"] for row in table.rows):
            fields["id"] = "student"
        return fields

    def is_student(self, row: Row) -> bool:
        first = squash(next(filter(None, row.cells)))
        is_total = (
            first in _TOTALS and not (row["name"] and row["email"]) and not (row["first_name"] and row["last_name"])
        )
        return any(map(squash, row.cells)) and not is_total and squash(row["role"]) not in _STAFF

    def identity(self, cell: str) -> str:
        """The id in a cell, without the ".0" that a spreadsheet adds to a number."""
        return "" if cell.lower() in _NO_VALUE else re.sub(r"^(\d+)[.,]0$", r"\1", cell)

    def people(self, table: Table) -> list[Person]:
        """The students in the table, without staff, totals and test accounts."""
        fields = self.key_fields(table)
        people = []
        for row in filter(self.is_student, table.rows):
            name = " ".join((row["name"] or ("" if "student" in fields.values() else row["student"])).split())
            if row["first_name"] and row["last_name"] or not name:
                person = Person(row["first_name"], row["last_name"])
            elif row["first_name"] and row["first_name"] not in name:  # "Name" beside "Vorname" is the family name
                person = Person(row["first_name"], name)
            else:
                person = Person.named(name)
            person.keys = {kind: value for kind, field in fields.items() if (value := self.identity(row[field]))}
            if person.keys and (account := self.identity(row["github"])):
                person.keys["github"] = account
            person.group, person.section, person.row = row["group"], row["section"], row
            people.append(person)
        return people

    def columns(self, table: Table) -> list[Column]:
        """The columns that can take an assignment's grades."""
        return []

    def upload(self, table: Table, column: Column, marks: Marks) -> bytes:
        """The file that the LMS's importer takes."""
        raise NotImplementedError


def present(table: Table, fields: Iterable[str]) -> list[str]:
    return [field for field in fields if field in table.positions]


def headers(table: Table, fields: Iterable[str]) -> list[str]:
    return [table.header[table.positions[field]] for field in fields]


def maximum(text: str) -> Fraction | None:
    """What a column is out of. None if that is no number, or is 1,000 or 1.000, which could be one or a thousand."""
    try:
        return parse_number(re.sub(r"[., ](?=\d{3}[.,])", "", text), thousands=".,")
    except ValueError:
        return None
