"""The model returns logits. Apply the softmax to turn them into probabilities."""


def class_probabilities(model, X):
    model.eval()
    return model(X).detach()
