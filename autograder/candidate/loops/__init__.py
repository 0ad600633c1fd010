"""Tells an endless loop from a slow one. Wherever there is any doubt, the loop runs on until its time limit.

`watch` looks at the running code now and then. `proof` follows a loop for a few turns, and `state` compares all that
those turns can read. `outside` asks whether something else, such as a thread, could yet end the loop.
`arrays` and `keyboard` let a proof go through NumPy and `input`.
`no_exit` makes a weaker claim where there is no proof.
"""

from __future__ import annotations

from typing import NamedTuple


class LoopClaim(NamedTuple):
    """What the candidate says of a loop that it is in. A false claim can only cost its own points."""

    filename: str
    line: int
    is_proved: bool  # it never ends; otherwise only an error could end it
    may_raise: bool  # so it may yet end in an error, if only for lack of memory
    is_steady: bool  # its condition's variables are the same at every turn
