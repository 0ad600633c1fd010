"""A synthetic class in which it is known who copied from whom.

Independent students solve the same six exercises by drawing from a grammar of ways to write each, in which the first
choices are the popular ones, so that honest work is alike too. Copies are disguised in one of several ways.
"""

import ast
import random
import re
from dataclasses import dataclass

TEMPLATE = """import numpy as np

def load(path):
    rows = [line.rstrip().split("\\t") for line in open(path) if not line.startswith("#")]
    sequences = [row[0].upper() for row in rows]
    labels = np.array([int(row[1]) for row in rows])
    return sequences, labels
"""

# «a¦b» is a choice, ~ a line where a student may add a habit of their own, and $name a variable that they name.
EXERCISES = [
    """def accuracy(truth, guess):
    return «np.mean(truth == guess)¦(truth == guess).mean()¦np.sum(truth == guess) / len(truth)»""",
    """def confusion(truth, guess, classes):
    ~
    $table = «np.zeros((classes, classes)«, dtype=int¦¦, int¦, dtype=np.int64»)¦np.full((classes, classes), 0)¦\
np.array([[0] * classes for $i in range(classes)])»
    «for $a, $b in zip(truth, guess):
        «$table[$a, $b] += 1¦$table[$a][$b] += 1¦$table[$a, $b] = $table[$a, $b] + 1¦$table[int($a), int($b)] += 1»¦\
for $i in range(«len(truth)¦truth.shape[0]¦0, len(guess)¦truth.size»):
        «$table[truth[$i], guess[$i]] += 1¦$table[truth[$i]][guess[$i]] += 1¦$a = truth[$i]
        $b = guess[$i]
        $table[$a, $b] += 1»¦for $a in range(classes):
        for $b in range(classes):
            $table[$a, $b] = «np.sum¦sum¦np.count_nonzero»(«(truth == $a) & (guess == $b)¦\
np.logical_and(truth == $a, guess == $b)¦guess[truth == $a] == $b»)¦np.add.at($table, (truth, guess), 1)»
    ~
    return $table«¦.astype(int)»""",
    """def mcc(truth, guess):
    ~
    «$tp = «np.sum((truth == 1) & (guess == 1))¦np.sum(truth * guess)¦int(guess[truth == 1].sum())»
    $tn = «np.sum((truth == 0) & (guess == 0))¦np.sum((1 - truth) * (1 - guess))¦(truth + guess == 0).sum()»
    $fp = «np.sum((truth == 0) & (guess == 1))¦guess.sum() - $tp¦np.sum(guess > truth)»
    $fn = «np.sum((truth == 1) & (guess == 0))¦len(truth) - $tp - $tn - $fp¦truth.sum() - $tp»¦\
$table = confusion(truth, guess, 2)«¦.astype(float)»
    «$tn, $fp, $fn, $tp = $table.«ravel()¦flatten()¦reshape(-1)»¦$tp, $tn = $table[1, 1], $table[0, 0]
    $fp, $fn = $table[0, 1], $table[1, 0]¦$tn, $fp = $table[0]
    $fn, $tp = $table[1]»¦«$tp = $tn = $fp = $fn = 0¦$tp, $tn, $fp, $fn = 0, 0, 0, 0»
    for $a, $b in zip(truth, guess):
        if «$a == 1 and $b == 1¦$a and $b¦$a == $b == 1»:
            $tp += 1
        elif «$a == 0 and $b == 0¦$a == $b¦not $a and not $b»:
            $tn += 1
        elif «$a == 0 and $b == 1¦$b¦$b > $a»:
            $fp += 1
        else:
            $fn += 1»
    $below = «np.sqrt(($tp + $fp) * ($tp + $fn) * ($tn + $fp) * ($tn + $fn))¦\
(($tp + $fn) * ($tp + $fp) * ($tn + $fn) * ($tn + $fp)) ** 0.5¦\
np.sqrt($tp + $fp) * np.sqrt($tp + $fn) * np.sqrt($tn + $fp) * np.sqrt($tn + $fn)¦\
np.sqrt(np.prod([$tp + $fp, $tp + $fn, $tn + $fp, $tn + $fn]«¦, dtype=float»))»
    ~
    «if «$below == 0¦not $below¦$below < 1e-12¦np.isclose($below, 0)»:
        return «0.0¦0»
    return ($tp * $tn - $fp * $fn) / $below¦$above = «$tp * $tn - $fp * $fn¦$tn * $tp - $fn * $fp»
    return $above / $below if «$below¦$below > 0¦$below != 0» else 0.0»""",
    """def kernel(first, second, degree):
    ~
    $total = «0¦0.0»
    «$size = «len(first)¦min(len(first), len(second))¦len(second)»
    for $k in «range(1, degree + 1)¦np.arange(1, degree + 1)¦range(degree, 0, -1)»:
        $weight = «2 * (degree - $k + 1) / (degree * (degree + 1))¦2.0 * (degree + 1 - $k) / degree / (degree + 1)¦\
(degree - $k + 1) / sum(range(degree + 1))¦(2 * degree - 2 * $k + 2) / (degree ** 2 + degree)»
        «for $i in range(«$size - $k + 1¦0, $size + 1 - $k¦len(first) - ($k - 1)»):
            «if first[$i:$i + $k] == second[$i:$i + $k]:
                «$total += $weight¦$total = $total + $weight»¦\
$total += $weight * «int¦¦float»(first[$i:$i + $k] == second[$i:$i + $k])¦$a = first[$i:$k + $i]
            $b = second[$i:$k + $i]
            if $a != $b:
                continue
            $total += $weight»¦$count = «sum¦np.sum¦np.count_nonzero»([«first[$i:$i + $k] == second[$i:$i + $k]¦\
second.startswith(first[$i:$i + $k], $i)» for $i in range(«$size - $k + 1¦1 + $size - $k»)])
        ~
        $total += «$weight * $count¦$count * $weight»»¦$count = 0
    for $a, $b in zip(first, second):
        «$count = $count + 1 if $a == $b else 0¦$count = ($count + 1) * ($a == $b)»
        for $k in range(«min($count, degree)¦0, min(degree, $count)»):
            $total += «2 * (degree - $k) / (degree * (degree + 1))¦(degree - $k) * 2 / (degree + 1) / degree»»
    ~
    return «$total¦float($total)»""",
    """def viterbi(scores, moves):
    «$size, $states = «scores.shape¦np.shape(scores)¦len(scores), len(moves)»¦$size = «len(scores)¦scores.shape[0]»
    $states = «scores.shape[1]¦len(moves)¦len(scores[0])»»
    ~
    $table = «np.zeros(($size, $states))¦np.full(($size, $states), -np.inf)¦np.zeros_like(scores«, dtype=float¦»)¦\
np.empty(scores.shape)»
    $back = «np.zeros(($size, $states), dtype=int)¦np.zeros_like($table, dtype=int)¦np.full(scores.shape, -1)¦\
np.zeros($table.shape).astype(int)»
    «$table[0] = scores[0]¦$table[0, :] = scores[0, :]¦for $a in range($states):
        $table[0, $a] = scores[0, $a]»
    for $i in range(1, $size):
        «for $b in range($states):
            «$options = «$table[$i - 1] + moves[:, $b]¦moves[:, $b] + $table[$i - 1, :]¦\
[$table[$i - 1][$a] + moves[$a][$b] for $a in range($states)]»
            $back[$i, $b] = «np.argmax($options)¦int(np.argmax($options))¦np.array($options).argmax()»
            $table[$i, $b] = «np.max($options) + scores[$i, $b]¦scores[$i, $b] + $options[$back[$i, $b]]¦\
max($options) + scores[$i][$b]»¦$best = «-np.inf¦float("-inf")¦-1e18»
            for $a in range($states):
                $total = «$table[$i - 1, $a] + moves[$a, $b]¦moves[$a][$b] + $table[$i - 1][$a]»
                if «$total > $best¦$best < $total»:
                    «$best = $total
                    $back[$i, $b] = $a¦$best, $back[$i][$b] = $total, $a»
            $table[$i, $b] = «$best + scores[$i, $b]¦scores[$i][$b] + $best»»¦\
$options = «$table[$i - 1][:, None] + moves¦moves + $table[$i - 1].reshape(-1, 1)¦$table[$i - 1, :, np.newaxis] + moves»
        $back[$i] = «$options.argmax(axis=0)¦np.argmax($options, axis=0)¦$options.argmax(0)»
        $table[$i] = «$options.max(axis=0) + scores[$i]¦scores[$i] + np.max($options, axis=0)»»
    ~
    $path = [«int(np.argmax($table[-1]))¦$table[-1].argmax()¦np.argmax($table[$size - 1, :])»]
    for $i in «range($size - 1, 0, -1)¦reversed(range(1, $size))¦range(1, $size)[::-1]»:
        $path.append(«$back[$i, $path[-1]]¦int($back[$i][$path[-1]])¦$back[$i, $path[len($path) - 1]]»)
    «return $path[::-1]¦$path.reverse()
    return «$path¦np.array($path)¦tuple($path)»¦return list(reversed($path))»""",
    """def components(size, edges):
    ~
    «$near = «{$i: [] for $i in range(size)}¦[[] for $i in range(size)]¦dict(($i, list()) for $i in range(size))»
    for $a, $b in edges:
        «$near[$a].append($b)
        $near[$b].append($a)¦$near[$a] += [$b]
        $near[$b] += [$a]»
    $label = «[-1] * size¦np.full(size, -1)¦-np.ones(size, dtype=int)¦[-1 for $i in range(size)]»
    for $i in range(size):
        $path = «[$i] if $label[$i] < 0 else []¦[$i]¦list([$i])»
        while «$path¦len($path) > 0¦$path != []¦len($path)»:
            $a = $path.pop(«¦0¦-1»)
            if «$label[$a] == -1¦$label[$a] < 0¦not $label[$a] >= 0»:
                $label[$a] = $i
                «$path.extend($near[$a])¦$path += $near[$a]¦for $b in $near[$a]:
                    $path.append($b)¦$path = $path + [$b for $b in $near[$a] if $label[$b] < 0]»¦\
$label = «np.arange(size)¦np.array(range(size))¦np.array([$i for $i in range(size)])»
    for «$a, $b in edges¦$a, $b in sorted(edges)¦$i, ($a, $b) in enumerate(edges)»:
        «$label[$label == $label[$a]] = $label[$b]¦$label = np.where($label == $label[$b], $label[$a], $label)¦\
$best, $k = «sorted([$label[$a], $label[$b]])¦$label[$a], $label[$b]»
        for $node in range(size):
            if $label[$node] == $k:
                $label[$node] = $best»»
    ~
    return «$label¦np.array($label)¦np.unique($label, return_inverse=True)[1]¦list($label)»""",
]
HABIT = (
    "«@ = np.«asarray¦array¦copy»(@)¦assert «@ is not None¦np.size(@) «> 0¦>= 1¦!= 0»¦np.ndim(@) «< 3¦<= 2»»«¦, 'bad'»¦"
    "print(«@¦'here', @¦np.shape(@)¦type(@), @»)¦if «@ is None¦np.size(@) == 0¦not np.size(@)»: «return None¦"
    "raise ValueError('empty')»¦$debug = «False¦[]¦np.shape(@)¦str(@)[:10]»»"
)
DISGUISES = ("verbatim", "renamed", "reformatted", "reordered", "all three", "all three, padded", "half copied")


@dataclass
class PlantedClass:
    code: dict[str, str]
    copies: dict[frozenset[str], str]  # each pair's disguise


def planted_class(students: int, seed: int) -> PlantedClass:
    """One student in seven copies, each from a different classmate."""
    rng = random.Random(seed)
    names = [f"s{number:04}" for number in range(students)]
    work = {name: [_solve(exercise, rng) for exercise in EXERCISES] for name in names}
    involved = rng.sample(names, 2 * (students // 7))
    copies = {}
    for number, (source, copier) in enumerate(zip(involved[::2], involved[1::2], strict=True)):
        copies[frozenset((source, copier))] = disguise = DISGUISES[number % len(DISGUISES)]
        work[copier] = _disguised(work[source], work[copier], disguise, rng)
    return PlantedClass({name: "\n\n".join([TEMPLATE, *work[name]]) + "\n" for name in names}, copies)


def _choose(grammar: str, rng: random.Random) -> str:
    def pick(choice: re.Match[str]) -> str:
        options = choice[1].split("¦")
        return rng.choices(options, [1 / rank for rank in range(1, len(options) + 1)])[0]

    while "«" in grammar:
        grammar = re.sub("«([^«»]*)»", pick, grammar)
    return grammar


def _solve(exercise: str, rng: random.Random) -> str:
    arguments = re.findall(r"\w+", exercise.split("\n")[0])[2:]

    def habit(line: re.Match[str]) -> str:
        return line[1] + _choose(HABIT, rng).replace("@", rng.choice(arguments)) + "\n" if rng.random() < 0.2 else ""

    code = re.sub(r"( +)~\n", habit, _choose(exercise, rng))
    return re.sub(r"\$(\w+)", r"\g<1>" + rng.choice(["", "_", "1", "_val"]), code)


def _disguised(source: list[str], own: list[str], disguise: str, rng: random.Random) -> list[str]:
    functions = list(source)
    everything = disguise.startswith(("all", "half"))
    if disguise == "half copied":
        for number in rng.sample(range(len(own)), len(own) // 2):
            functions[number] = own[number]
    if disguise.endswith("padded"):
        functions = [_before_lines(code, "unused = 0", 0.25, rng) for code in functions]
    if everything or disguise == "renamed":
        functions = [_renamed(code) for code in functions]
    if everything or disguise == "reformatted":
        functions = [ast.unparse(ast.parse(code)).replace(", ", ",").replace("    ", "  ") for code in functions]
        functions = [_before_lines(code, "# my own step", 0.4, rng) for code in functions]
    if everything or disguise == "reordered":
        rng.shuffle(functions)
    return functions


def _renamed(code: str) -> str:
    nodes = list(ast.walk(ast.parse(code)))
    own = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    names = {name: f"my{number}" for number, name in enumerate(sorted(own))}
    return re.sub(r"(?<![.\w])\w+", lambda word: names.get(word[0], word[0]), code)


def _before_lines(code: str, text: str, chance: float, rng: random.Random) -> str:
    return re.sub(r"\n +(?=\S)(?!el)", lambda start: (start[0] + text) * (rng.random() < chance) + start[0], code)
