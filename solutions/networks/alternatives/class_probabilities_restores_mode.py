"""Goes row by row, restores the model's mode and returns a NumPy array."""

import torch
import torch.nn.functional as F


def class_probabilities(model, X):
    was_training = model.training
    model.train(False)
    rows = [F.log_softmax(model(row[None]), dim=1).exp() for row in X]
    model.train(was_training)
    return torch.cat(rows).detach().numpy()
