"""What the instructor should know about a download, though all of its work has an owner."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from autograder.errors import Message, joined
from autograder.intake.files.limits import listed
from autograder.intake.files.names import file_name, split_extensions
from autograder.intake.files.students import OTHER_ASSIGNMENT
from autograder.lms.download.attempt import DownloadedAttempt
from autograder.lms.download.members import Members
from autograder.lms.download.owners import FOLDERS, Owner, Owners
from autograder.lms.model import Key


def about_times(assignment: str, members: Members, owners: Owners, attempts: list[DownloadedAttempt]) -> Iterator[str]:
    """Why lateness is unknown for some or all of the attempts."""
    if any(attempt.clock and not attempt.submitted_at for attempt in attempts):
        yield Message(
            "The download's times have no zone, so they were left out.",
            f"To take them in, run `autograder deadline {assignment} --timezone ZONE` and grade again.",
            browser="To take them in, set the time zone under “Deadline” and grade the zip again.",
        )
    late = ", ".join(sorted({attempt.student for attempt in attempts if attempt.late})) or "nobody"
    undated = ", ".join(sorted({attempt.student for attempt in attempts if not attempt.clock}))
    if members.lms == "canvas":
        yield joined(
            Message(
                "A Canvas zip has no times, so no late penalty can be computed;",
                "`autograder canvas pull` gets them.",
                browser="a pull under “Canvas” gets them.",
            ),
            f"Of the students recognised, Canvas marks as late: {late}.",
        )
    elif members.lms == "ilias":
        yield f"No times are read from ILIAS, so no late penalty can be computed. ILIAS marks as late: {late}."
    elif members.lms == "moodle" and not owners.worksheets:
        yield joined("A Moodle zip has no times, so lateness is unknown.", owners.advice)
    elif members.has_clones:
        yield (
            "A commit's date is the student's to choose, so these repositories have no time of hand-in. "
            "Clone them at the deadline, or set a cut-off date in GitHub Classroom."
        )
    elif undated and members.lms != FOLDERS:
        yield f"No time of submission can be read, so lateness is unknown, for {undated}."


def about_files(members: Members, attempts: list[DownloadedAttempt]) -> Iterator[str]:
    for reason, paths in members.left_out.items():
        if reason == OTHER_ASSIGNMENT:  # a term's folder has one for each student and assignment
            paths = sorted({file_name(path) for path in paths})
        yield f"Left out, since {reason}: {listed(paths)}."
    if drafts := sorted({attempt.student for attempt in attempts if attempt.draft}):
        yield f"Graded although Moodle calls it a draft: {', '.join(drafts)}."


def about_authors(members: Members, owners: Owners, placed: Mapping[Key, Owner]) -> Iterator[str]:
    """`placed` has the owner of each set of files whose owner is known."""
    renamed = []
    for key, files in members.students.items():
        label = files.roots[0].partition("/")[0]
        if key in placed and key[1] not in (label, split_extensions(label)[0]):
            renamed.append(f"{label} is {key[1]}")
    if renamed:
        yield f"Matched to a student by another of their names: {listed(renamed)}."
    alone = [f"{o.group} ({o.students[0]})" for o in placed.values() if o.group and o.students[0] not in owners.groups]
    if alone and members.lms == "canvas":
        yield Message(
            f"These look like groups, of which a Canvas zip names only one member: {', '.join(alone)}.",
            "To grade all members, read a class list that has a Group column, or use `autograder canvas pull`.",
            browser="To grade all members, read a class list that has a Group column, or pull under “Canvas”.",
        )
    if members.lms == "ilias" and any(key[1].startswith("Team") for key in members.authors):
        yield Message(
            "ILIAS gives no folder to a member of a team who uploaded nothing, so they count as missing.",
            "Name the teams with `autograder teams`.",
            browser="Name the teams under “Teams”.",
        )
    if members.lms != FOLDERS and any(owner.new for owner in placed.values()):
        yield Message(
            "Students' ids come from the download until a class list is read.",
            "`autograder roster FILE` reads one.",
            browser="Read one under “People”.",
        )
