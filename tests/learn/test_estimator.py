import csv
import io

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_estimator,
)

from wayside.estimator import WaysideClassifier


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    axles = random.choice(["two", "three"], 300)
    level = random.normal(size=300).round(2)
    X = pd.DataFrame(
        {
            "level": np.where(random.random(300) < 0.1, np.nan, level),
            "axles": np.where(random.random(300) < 0.05, None, axles),
            "lane": pd.Categorical(random.choice([1, 2], 300)),
        }
    )
    return X, np.where(axles == "three", "bus", np.where(level > 0, "van", "car"))


@pytest.mark.parametrize("method", ["tuned", "paper"])
def test_passes_scikit_learns_checks(method):
    results = check_estimator(WaysideClassifier(method), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 45
    check_dataframe_column_names_consistency("WaysideClassifier", WaysideClassifier(method))


def test_works_in_a_pipeline_under_a_grid_search():
    grid = {"waysideclassifier__method": ["tuned", "paper"], "pca__n_components": [1, 3]}
    pipeline = make_pipeline(PCA(), WaysideClassifier(max_bytes=2000))
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(
        *load_iris(return_X_y=True)
    )
    assert search.best_score_ > 0.88
    assert len(search.best_estimator_[-1].model_.blob) <= 2000


def test_text_columns_are_nominal_and_an_unseen_value_is_missing(frame):
    X, y = frame
    model = WaysideClassifier().fit(X, y, groups=np.arange(300) % 20)
    assert [a.levels for a in model.model_.attributes] == [None, ("three", "two"), ("1", "2")]
    assert model.score(X, y) > 0.88
    unseen, missing = (model.predict_proba(X.assign(axles=value)) for value in ("nine", None))
    assert np.array_equal(unseen, missing)
    assert np.array_equal(model.predict_proba(X.astype({"lane": float})), model.predict_proba(X))
    with pytest.raises(ValueError, match="Pass X as a DataFrame"):
        model.predict(np.zeros((1, 3)))


def test_the_saved_file_answers_alike_on_the_command_line(frame, wayside, tmp_path):
    X, y = frame
    with pytest.raises(NotFittedError):
        WaysideClassifier().save(tmp_path / "m.bin")
    model = WaysideClassifier().fit(X, y)
    model.save(tmp_path / "m.bin")
    X.to_csv(tmp_path / "rows.csv", index=False)
    rows = list(
        csv.DictReader(
            io.StringIO(wayside("classify", tmp_path / "m.bin", tmp_path / "rows.csv").out)
        )
    )
    assert [row["label"] for row in rows] == model.predict(X).tolist()
    assert [float(row["p_bus"]) for row in rows] == pytest.approx(
        model.predict_proba(X)[:, 0], abs=1e-3
    )
