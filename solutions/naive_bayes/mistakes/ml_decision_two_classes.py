"""You compare only the first two classes. There may be any number of them."""


def ml_decision(log_likelihoods):
    return (log_likelihoods[:, 1] > log_likelihoods[:, 0]).astype(int)
