"""Against files and answers that were written apart from this code, where they are at hand."""

import json
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from autograder.lms.download.reading import TEXT_ENTRY
from autograder.lms.roster.classlist import parse_class_list

SAMPLES = Path(__file__).resolve().parents[3] / "shared/lms/samples"
if not SAMPLES.is_dir():
    pytest.skip("the outside samples are absent", allow_module_level=True)
EXPECTED = json.loads((SAMPLES / "expected.json").read_bytes())
FILES, PEOPLE = EXPECTED["files"], EXPECTED["people"]


@pytest.mark.parametrize("name", [name for name in FILES if "rows" in FILES[name]])
def test_class_lists(name):
    listed = parse_class_list((SAMPLES / name).read_bytes(), name)
    assert listed.layout.lms == name.split("/")[0]
    found = {person.row.line: person for person in listed.people if person.first_name != "Demo"}
    expected = {row["row"]: PEOPLE[row["student"]] for row in FILES[name]["rows"] if row["kind"] == "student"}
    assert found.keys() == expected.keys()
    for line, person in found.items():
        assert (person.first_name, person.last_name) == (expected[line]["first"], expected[line]["last"])
        assert set(person.keys.values()) <= set(expected[line].values())


@pytest.mark.parametrize("name", [name for name in FILES if "members" in FILES[name]])
def test_downloads(course, name):
    course.roster((SAMPLES / FILES[name]["roster"]).read_bytes())
    receipts = {f["member"]: (SAMPLES / path).read_bytes() for path, f in FILES.items() if "member" in f}
    members = {m["member"]: receipts.get(m["member"], m["member"].encode()) for m in FILES[name]["members"]}
    zone = ZoneInfo(EXPECTED["timezone"])
    download = course.download(members, timezone=zone)
    if name.startswith("brightspace"):
        assert len(download.namesakes) == 2
        assert {attempt.student for attempt in download.attempts} == {"zberanger", "mokafor"}
        course.roster(match={"brightspace-51031": "wlin", "brightspace-51032": "w_lin2"})
        download = course.download(members, timezone=zone)
    assert (download.lms, download.unmatched, download.namesakes) == (name.split("/")[0], [], [])
    found = {(a.student, member, file, a.submitted_at) for a in download.attempts for member, file in a.members.items()}
    found = {each for each in found if each[2] != TEXT_ENTRY}
    assert found == {
        (
            course.book.students.find(PEOPLE[student]["email" if download.lms == "moodle" else "username"]),
            member["member"],
            member.get("counts_as", member["file"]),
            member["submitted_at"] and datetime.fromisoformat(member["submitted_at"]),
        )
        for member in FILES[name]["members"]
        if member["kind"] == "file"
        for student in member.get("students") or [member["student"] or member["student_once_mapped"]]
    }
    for attempt in download.attempts:
        about = next(member for member in FILES[name]["members"] if member["member"] in attempt.members)
        assert (attempt.draft, bool(attempt.group)) == (about.get("draft", False), "group" in about)
        assert attempt.late == about.get("late", attempt.late)
