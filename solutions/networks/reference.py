import torch
import torch.nn.functional as F
from torch import nn


def sigmoid(z):
    return 1 / (1 + torch.exp(-z))


def tanh(z):
    return 2 / (1 + torch.exp(-2 * z)) - 1


def relu(z):
    return z.clamp(min=0)


def softmax(z):
    powers = torch.exp(z - z.amax(dim=-1, keepdim=True))
    return powers / powers.sum(dim=-1, keepdim=True)


class PatternClassifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(9, 5)

    def forward(self, X):
        return self.layer(X)

    def load_perceptrons(self, W):
        self.layer.load_state_dict({"bias": torch.tensor(W[:, 0]), "weight": torch.tensor(W[:, 1:])})


class SubcellularLocalizationClassifier(nn.Module):
    def __init__(self, dropout=0.3):
        super().__init__()
        self.hidden = nn.Linear(3000, 64)
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(64, 5)

    def forward(self, X):
        return self.output(self.dropout(F.relu(self.hidden(X))))


def class_probabilities(model, X):
    model.eval()
    with torch.no_grad():
        return softmax(model(X))


def training_step(model, X, y, learning_rate):
    model.train()
    model.zero_grad()
    loss = F.cross_entropy(model(X), y)
    loss.backward()
    with torch.no_grad():
        for parameter in model.parameters():
            parameter -= learning_rate * parameter.grad
    return loss.item()


def calibration_error(probabilities, y, n_bins):
    confidences, predicted = probabilities.max(dim=1)
    gaps = (predicted == y).float() - confidences
    bins = torch.ceil(confidences * n_bins)
    return sum(gaps[bins == b].sum().abs().item() for b in bins.unique()) / len(y)
