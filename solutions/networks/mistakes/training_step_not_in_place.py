"""`parameter = parameter - ...` makes a new tensor and leaves the model as it was. Update in place, with `-=`."""

import torch.nn.functional as F


def training_step(model, X, y, learning_rate):
    model.train()
    model.zero_grad()
    loss = F.cross_entropy(model(X), y)
    loss.backward()
    for parameter in model.parameters():
        parameter = parameter - learning_rate * parameter.grad
    return loss.item()
