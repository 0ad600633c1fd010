"""Your result still tracks gradients. `model.eval()` alone does not switch that off."""


def class_probabilities(model, X):
    model.eval()
    return model(X).softmax(dim=1)
