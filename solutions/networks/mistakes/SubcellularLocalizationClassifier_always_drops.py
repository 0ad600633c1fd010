"""Your dropout stays on in evaluation mode. Store an `nn.Dropout` in `__init__`, or pass `training=self.training` to
`F.dropout`.
"""

import torch.nn.functional as F
from torch import nn


class SubcellularLocalizationClassifier(nn.Module):
    def __init__(self, dropout=0.3):
        super().__init__()
        self.hidden, self.output, self.rate = nn.Linear(3000, 64), nn.Linear(64, 5), dropout

    def forward(self, X):
        return self.output(F.dropout(F.relu(self.hidden(X)), self.rate))
