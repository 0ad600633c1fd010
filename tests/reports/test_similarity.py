import pytest

from autograder.reports.fingerprints import LENGTHS, WINDOW, grams
from autograder.reports.similarity import Author, SimilarityIndex
from benchmarks.planted_copies import TEMPLATE, planted_class

FIRST = """def longest_run(values, least=1):
    best, current = [], []
    for value in sorted(set(values)):
        if current and value - current[-1] > 1:
            best, current = max(best, current, key=len), []
        current.append(value)
    return best if len(best) >= least else None
"""
SECOND = """def spread(rows):
    low = min(min(row) for row in rows if row)
    while rows and not rows[-1]:
        rows.pop()
    return {len(row): [item - low for item in row] for row in rows}
"""
DISGUISED = """def width(table):   # reordered
    '''Renamed, with a docstring.'''
    min_ = min(
        min(list) for list in table if list
    )
    while (table and not table[ -1 ]): table.pop();
    return {len(list): [x-min_ for x in list] for list in table}

def run(xs, n = 1):
\ta, b = [], []
\tfor x in sorted(set(xs)):
\t\t# a comment
\t\tif b and \\
   x - b[-1] > 1:
\t\t\ta, b = max(a, b, key=len,), []
\t\tb.append(x)
\treturn a if len(a) >= n else None
"""


def prints(code):
    found = grams(code)
    return set(found.hashes[found.winnowed].tolist())


def pairs(authors, template=""):
    return [{pair.first.name, pair.second.name} for pair in SimilarityIndex(authors, template).pairs()]


def test_disguises_change_no_fingerprint():
    assert prints(FIRST + SECOND) == prints(DISGUISED)
    assert len(prints(DISGUISED)) > 20


def test_which_name_goes_where_counts():
    assert not prints("a = a + b * a - b / a + b - a") & prints("a = b + c * d - e / f + g - h")


@pytest.mark.parametrize("start", range(0, 60, 5))
def test_any_long_enough_shared_run_is_found(start):
    run = " ".join(map(str, range(start, start + LENGTHS[0] + WINDOW - 1)))
    assert prints(f"900 901 902 903 {run} 904 905 906") & prints(f"800 801 802 {run} 803 804 805 806")


def test_planted_copies_are_found_and_little_else():
    planted = planted_class(50, seed=7)
    found = {*map(frozenset, pairs([Author(name, code) for name, code in planted.code.items()], TEMPLATE))}
    assert found >= set(planted.copies)
    assert len(found) <= len(planted.copies) + 1


def test_given_code_and_what_many_share_do_not_count():
    two = [Author("a", FIRST + SECOND), Author("b", DISGUISED)]
    assert pairs(two) == [{"a", "b"}]
    assert pairs(two, template=SECOND + FIRST) == []
    assert pairs(Author(str(number), FIRST + SECOND) for number in range(8)) == []


def test_short_answers_and_empty_classes_match_nothing():
    assert pairs(Author(name, "def mean(x):\n    return sum(x) / len(x) if len(x) else 0") for name in "ab") == []
    assert pairs([Author("a", ""), Author("b", "'''")]) == pairs([]) == []


def test_one_short_function_in_common_is_not_worth_reading():
    own = ["".join(f"print({number + start})\n" for number in range(20)) for start in (100, 200)]
    for shared, expected in ((FIRST, []), (FIRST + SECOND, [{"a", "b"}])):
        assert pairs([Author("a", shared + own[0]), Author("b", shared + own[1])], "".join(own)) == expected


def test_earlier_years_are_compared_with_this_one_only():
    authors = [Author("now", DISGUISED), *(Author(name, FIRST + SECOND, earlier=True) for name in ("x", "y"))]
    assert sorted(map(sorted, pairs(authors))) == [["now", "x"], ["now", "y"]]


def test_a_team_counts_once():
    authors = [*(Author(name, FIRST + SECOND, team="t") for name in "abcde"), Author("f", DISGUISED)]
    assert pairs(authors) == [{"a", "f"}]


def test_only_the_shared_lines_are_marked():
    first, second = Author("a", SECOND + FIRST), Author("b", FIRST)
    marked = SimilarityIndex([first, second]).matched_lines(first, second)
    assert marked == set(range(5, 12))
