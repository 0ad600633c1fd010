"""The denominator needs the spread of both arrays. You use that of the true values twice, which gives a slope."""


def pearson_r(y_true, y_pred):
    centred = y_true - y_true.mean()
    return centred @ (y_pred - y_pred.mean()) / (centred @ centred)
