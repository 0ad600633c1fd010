"""Your outputs are right, but you go over the earlier positions again at every step, so the work is not linear. Store
the best score for each label, and add only the two new terms to it."""


def viterbi(x, w):
    def score(path):
        total = w[0] * x[0] * path[0]
        for i in range(1, len(path)):
            total += (w[i] * x[i] + 2 * w[len(x) + i - 1] * path[i - 1]) * path[i]
        return total

    paths = [[-1], [1]]
    for _ in x[1:]:
        paths = [max(([*path, label] for path in paths), key=score) for label in (-1, 1)]
    return max(paths, key=score)
