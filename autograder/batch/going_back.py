"""Work that returns, without a time, to files that the student had replaced.

Either they went back to those files, or this is an old download in a new place. A download that was read before is
known again, and changes nothing. In any other, nothing tells which it is, so the student is held.
"""

from __future__ import annotations

from functools import cached_property

from msgspec import Struct, json
from msgspec.structs import replace

from autograder.errors import Message
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import Attempt, HandIn
from autograder.gradebook.store.attempts import digest_of
from autograder.gradebook.store.documents import SOURCES_READ
from autograder.lms.download.attempt import DownloadedAttempt
from autograder.lms.download.owners import FOLDERS
from autograder.lms.download.reading import Download

# It is stored with the attempt, and so is part of its digest: it must not depend on names or places.
WENT_BACK = Message(
    "These are the files of an earlier attempt, in a download that was not read before and has no times.",
    "If the student went back to them, choose that attempt with `autograder override NAME STUDENT --attempt N`. "
    "If the download is an old one, use `autograder undo`.",
    browser="If the student went back to them, choose that one under “Attempt that counts” on their page. "
    "If the download is an old one, undo it under “Recent changes”.",
)


class _SourcesRead(Struct):
    marks: list[str] = []
    sizes: dict[str, int] = {}  # of each source, in students
    downloads: list[str] = []  # the places of those that an LMS made


class GoingBack:
    """One download, compared with the sources that an assignment's attempts came from."""

    def __init__(self, book: Gradebook, assignment: str, download: Download) -> None:
        self._book, self._assignment, self._download = book, assignment, download
        self._key, self._size = SOURCES_READ + assignment, len({attempt.student for attempt in download.attempts})
        self._read = json.decode(book.documents.get(self._key) or b"{}", type=_SourcesRead)
        self._marks = download.marks()
        self._is_known = not self._marks.isdisjoint(self._read.marks)
        self._order_matters = book.policy(assignment).count == "latest"

    def checked(self, attempt: DownloadedAttempt, hand_in: HandIn) -> HandIn:
        """The hand-in, with a problem if it is unclear whether it is older or newer than the student's last."""
        submission = hand_in.submission
        if submission.submitted_at or submission.problem or attempt.upload:
            return hand_in
        theirs = self._stored.get(submission.student, [])
        if len(theirs) < 2:
            return hand_in
        held = replace(hand_in, submission=replace(submission, problem=str(WENT_BACK)))
        own, doubted, last = digest_of(submission), digest_of(held.submission), theirs[-1]
        if any(each.digest == doubted and each.source == hand_in.source for each in theirs):
            return held  # as it was when this was first read
        first = next((each for each in theirs if each.digest == own), None)
        if first is None or own == last.digest or self._is_known or not self._order_matters:
            return hand_in
        return held if self._is_whole_class(last.source, first.source) else hand_in

    def remember(self) -> None:
        """Call it once all of the download has been stored."""
        read, download = self._read, self._download
        read.marks = sorted(self._marks.union(read.marks))
        read.sizes[download.source] = self._size
        if download.lms != FOLDERS and download.source not in read.downloads:
            read.downloads.append(download.source)
        if self._size and (content := json.encode(read)) != self._book.documents.get(self._key):
            self._book.documents.put(self._key, content)

    @cached_property
    def _stored(self) -> dict[str, list[Attempt]]:
        """With only this source before it, there is nothing to compare: it has simply changed."""
        has_others = self._read.sizes.keys() - {self._download.source}
        return self._book.attempts.of(self._assignment) if has_others else {}

    def _is_whole_class(self, source: str, earlier: str) -> bool:
        """As opposed to a few files that were sent by hand, which later downloads are expected to lack."""
        sizes = self._read.sizes
        class_size = min(self._size, sizes.get(earlier, self._size))
        return source in self._read.downloads or 4 * sizes.get(source, 0) >= 3 * class_size
