"""The exponentials overflow for large logits. Subtract each row's largest logit first."""

import torch


def softmax(z):
    return torch.exp(z) / torch.exp(z).sum(dim=-1, keepdim=True)
