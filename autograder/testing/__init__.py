"""What test authors import. Each function takes the student's value first, and distrusts it."""

from autograder.testing.choices import assert_choice
from autograder.testing.compare import assert_same, assert_same_partition
from autograder.testing.credit import score_on_scale
from autograder.testing.mismatch import Mismatch
from autograder.testing.plain import as_array, as_number, as_tuple
from autograder.testing.plots import Plot, plot_of
from autograder.testing.probing import probe
from autograder.testing.scripts import ScriptRun, assert_output

__all__ = [
    "Mismatch",
    "Plot",
    "ScriptRun",
    "as_array",
    "as_number",
    "as_tuple",
    "assert_choice",
    "assert_output",
    "assert_same",
    "assert_same_partition",
    "plot_of",
    "probe",
    "score_on_scale",
]
