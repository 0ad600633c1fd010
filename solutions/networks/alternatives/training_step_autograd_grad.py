"""Writes the loss with log-sum-exp, sets `.grad` itself, and returns the loss as a tensor."""

import torch


def training_step(model, X, y, learning_rate):
    logits = model.train()(X)
    loss = (logits.logsumexp(dim=1) - logits[range(len(y)), y]).mean()
    parameters = list(model.parameters())
    for parameter, gradient in zip(parameters, torch.autograd.grad(loss, parameters), strict=True):
        parameter.grad = gradient
        parameter.data = parameter.data - learning_rate * gradient
    return loss
