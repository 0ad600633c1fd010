"""Ordinary assignments, each written once. benchmarks.workloads renders them for every grader."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    answer: str  # one function or class, whose name is the question's
    slip: tuple[str, str]  # the common mistake, as a replacement in the answer
    visible: str
    hidden: str = ""
    points: int = 2


@dataclass(frozen=True)
class Spec:
    name: str
    given: str
    problems: tuple[Problem, ...]


NUMPY = Spec(
    "numpy",
    "import numpy as np",
    (
        Problem(
            """
            def standardize(X):
                return (X - X.mean(axis=0)) / X.std(axis=0)
            """,
            ("X.std(axis=0)", "X.std()"),
            "assert standardize(np.array([[1.0, 2.0], [3.0, 6.0]])).shape == (2, 2)",
            """
            Z = standardize(np.random.RandomState(0).normal(3, [1, 2, 3, 4, 5], size=(200, 5)))
            assert np.allclose(Z.mean(axis=0), 0)
            assert np.allclose(Z.std(axis=0), 1)
            """,
        ),
        Problem(
            """
            def softmax(scores):
                weights = np.exp(scores - scores.max(axis=1, keepdims=True))
                return weights / weights.sum(axis=1, keepdims=True)
            """,
            ("sum(axis=1", "sum(axis=0"),
            "assert np.allclose(softmax(np.zeros((2, 2))), 0.5)",
            """
            assert np.allclose(softmax(np.random.RandomState(1).randn(50, 10)).sum(axis=1), 1)
            np.testing.assert_allclose(softmax(np.log([[1.0, 3.0]])), [[0.25, 0.75]])
            assert np.isfinite(softmax(np.array([[1000.0, 1001.0]]))).all()
            """,
        ),
        Problem(
            """
            def distances(A, B):
                return np.sqrt(((A[:, None] - B[None]) ** 2).sum(axis=2))
            """,
            ("np.sqrt", "np.abs"),
            "assert distances(np.zeros((3, 2)), np.ones((4, 2))).shape == (3, 4)",
            """
            assert np.isclose(distances(np.array([[0.0, 0.0]]), np.array([[3.0, 4.0]]))[0, 0], 5)
            A = np.random.RandomState(2).rand(40, 3)
            D = distances(A, A)
            assert np.allclose(D, D.T) and np.allclose(D.diagonal(), 0)
            """,
            points=3,
        ),
        Problem(
            """
            def ridge(X, y, penalty):
                return np.linalg.solve(X.T @ X + penalty * np.eye(X.shape[1]), X.T @ y)
            """,
            ("penalty * np.eye(X.shape[1])", "penalty"),
            "assert np.allclose(ridge(np.eye(2), np.array([1.0, 2.0]), 0), [1, 2])",
            """
            X = np.random.RandomState(3).randn(100, 4)
            y = X @ [1.0, -2.0, 0.5, 3.0]
            assert np.allclose(ridge(X, y, 0), [1, -2, 0.5, 3])
            w = ridge(X, y, 10)
            assert np.allclose(X.T @ (y - X @ w), 10 * w)
            """,
            points=3,
        ),
    ),
)

LIBRARIES = Spec(
    "libraries",
    """
    import numpy as np
    import pandas as pd
    import torch
    from sklearn.datasets import load_iris
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import train_test_split

    iris = load_iris()
    flowers = pd.DataFrame(iris.data, columns=["sl", "sw", "pl", "pw"]).assign(species=iris.target)
    """,
    (
        Problem(
            """
            def species_means(table):
                return table.groupby("species").mean()
            """,
            ("mean()", "median()"),
            "assert species_means(flowers).shape == (3, 4)",
            """
            means = species_means(flowers)
            assert list(means.columns) == ["sl", "sw", "pl", "pw"]
            assert np.allclose(means["pl"], [1.462, 4.26, 5.552])
            """,
        ),
        Problem(
            """
            def fill_gaps(table):
                return table.fillna(table.median())
            """,
            ("table.median()", "0"),
            'assert fill_gaps(pd.DataFrame({"a": [1.0, None]}))["a"].notna().all()',
            """
            filled = fill_gaps(pd.DataFrame({"a": [1.0, None, 2.0, 9.0], "b": [None, 4.0, 6.0, 5.0]}))
            pd.testing.assert_frame_equal(filled, pd.DataFrame({"a": [1.0, 2, 2, 9], "b": [5.0, 4, 6, 5]}))
            """,
        ),
        Problem(
            """
            def split(X, y):
                return train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
            """,
            ("stratify=y, ", ""),
            "assert len(split(iris.data, iris.target)) == 4",
            """
            X_train, X_test, y_train, y_test = split(iris.data, iris.target)
            assert X_train.shape == (120, 4) and X_test.shape == (30, 4)
            assert list(np.bincount(y_test)) == [10, 10, 10]
            """,
        ),
        Problem(
            """
            def fit_classifier(X, y):
                return LogisticRegression(C=1.0, max_iter=500).fit(X, y)
            """,
            ("C=1.0", "C=0.0001"),
            """
            X = (iris.data - iris.data.mean(axis=0)) / iris.data.std(axis=0)
            model = fit_classifier(X, iris.target)
            assert isinstance(model, LogisticRegression)
            """,
            """
            assert model.coef_.shape == (3, 4)
            assert (model.predict(X) == iris.target).mean() > 0.95
            """,
            points=3,
        ),
        Problem(
            """
            class Network(torch.nn.Module):
                def __init__(self, inputs, hidden, outputs):
                    super().__init__()
                    self.first, self.second = torch.nn.Linear(inputs, hidden), torch.nn.Linear(hidden, outputs)

                def forward(self, x):
                    return self.second(torch.relu(self.first(x)))
            """,
            ("Linear(hidden, outputs)", "Linear(hidden, outputs, bias=False)"),
            """
            network = Network(4, 16, 3)
            assert network(torch.zeros(5, 4)).shape == (5, 3)
            """,
            """
            assert isinstance(network, torch.nn.Module)
            assert sum(parameter.numel() for parameter in network.parameters()) == 131
            """,
            points=3,
        ),
        Problem(
            """
            def loss_gradient(w, X, y):
                w = w.clone().requires_grad_()
                ((X @ w - y) ** 2).mean().backward()
                return w.grad
            """,
            (".mean()", ".sum()"),
            "assert loss_gradient(torch.zeros(2), torch.eye(2), torch.ones(2)).shape == (2,)",
            """
            X, y = torch.tensor(iris.data), torch.tensor(iris.target).double()
            w = torch.ones(4).double()
            assert torch.allclose(loss_gradient(w, X, y), 2 * X.T @ (X @ w - y) / 150)
            """,
            points=3,
        ),
    ),
)

COMPUTING = Spec(
    "computing",
    "import numpy as np",
    (
        Problem(
            """
            def edit_distance(a, b):
                row = list(range(len(b) + 1))
                for i, x in enumerate(a, 1):
                    above, row = row, [i]
                    for j, y in enumerate(b):
                        row.append(min(above[j + 1] + 1, row[j] + 1, above[j] + (x != y)))
                return row[-1]
            """,
            ("(x != y)", "2 * (x != y)"),
            'assert edit_distance("AC", "ACG") == 1',
            'assert edit_distance("ACGT" * 200, "ACCT" * 200) == 200',
        ),
        Problem(
            """
            def descend(X, y, steps):
                w = np.zeros(X.shape[1])
                for _ in range(steps):
                    w -= 0.1 * X.T @ (X @ w - y) / len(y)
                return w
            """,
            ("- y)", "+ y)"),
            "assert descend(np.eye(2), np.ones(2), 1).shape == (2,)",
            """
            X = np.random.RandomState(0).randn(500, 40)
            assert np.allclose(descend(X, X @ np.arange(40.0), 12_000), np.arange(40), atol=1e-6)
            """,
        ),
    ),
)
