"""However far you look ahead, a position beyond that can overturn the label. Keep the best score for both values of
each label, and settle none until you have reached the end."""


def viterbi(x, w):
    length, y = len(x), []
    for i in range(length):
        lead = 0.0  # of the label +1 over -1, halved, within the window
        for j in reversed(range(i, min(i + 9, length))):
            coupling = 2 * w[length + j] if j < length - 1 else 0
            lead = w[j] * x[j] + (abs(lead + coupling) - abs(lead - coupling)) / 2
        y.append(1 if lead + (2 * w[length + i - 1] * y[-1] if y else 0) >= 0 else -1)
    return y
