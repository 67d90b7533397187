"""A torch model that logs its epochs, stops early and brings a search space.

Try: recsys-bench run algorithm=examples/torch_model.py:Autoencoder
"""

import copy
from typing import ClassVar

import torch


class Autoencoder:
    search_space: ClassVar = {"hidden": {"low": 16, "high": 256, "log": True}, "dropout": {"low": 0.0, "high": 0.8}}

    def __init__(self, hidden=100, dropout=0.5, normalize=True, epochs=60, patience=5, device="cpu"):
        self.hidden, self.dropout, self.normalize = hidden, dropout, normalize
        self.epochs, self.patience, self.device = epochs, patience, device

    def _rows(self, users):
        return torch.tensor(self.rated[users].toarray(), dtype=torch.float32, device=self.device)

    def _logits(self, rows):
        return self.network(torch.nn.functional.normalize(rows) if self.normalize else rows)

    def fit(self, train, log, validate):
        self.rated = train.matrix.copy()
        self.rated.data[:] = 1
        users, items = self.rated.shape
        self.network = torch.nn.Sequential(
            torch.nn.Dropout(self.dropout),
            torch.nn.Linear(items, self.hidden),
            torch.nn.Tanh(),
            torch.nn.Linear(self.hidden, items),
        ).to(self.device)
        optimizer = torch.optim.Adam(self.network.parameters(), lr=0.003)
        best_score, best_epoch, best = -1, 0, None
        for epoch in range(1, self.epochs + 1):
            self.network.train()
            for batch in torch.randperm(users).split(128):
                rows = self._rows(batch.numpy())
                loss = -(self._logits(rows).log_softmax(dim=1) * rows).sum(dim=1).mean()
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
            log(epoch, loss=loss)
            score = validate()
            log(epoch, validation=score)
            if score > best_score:
                best_score, best_epoch, best = score, epoch, copy.deepcopy(self.network)
            elif epoch - best_epoch >= self.patience:
                break
        self.network = best or self.network

    @torch.no_grad()
    def score(self, users):
        self.network.eval()
        return self._logits(self._rows(users))
