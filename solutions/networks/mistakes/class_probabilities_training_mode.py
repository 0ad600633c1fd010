"""Call `model.eval()` first. `torch.no_grad()` alone does not switch dropout off."""

import torch


def class_probabilities(model, X):
    with torch.no_grad():
        return model(X).softmax(dim=1)
