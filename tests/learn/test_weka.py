"""The paper's tables against Weka 3.6, an independent implementation."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.support import WEKA_JAR, unavailable
from wayside.learn.fit import fit
from wayside.learn.reference import log_joints, normalised
from wayside.tables import load_dataset

pytestmark = pytest.mark.filterwarnings("ignore::wayside.errors.WaysideWarning")

# Weka's command line rounds probabilities to three places, so ask its classes directly.
ORACLE = """
import weka.classifiers.Classifier;
import weka.core.Instances;
import weka.filters.supervised.attribute.Discretize;

public class Oracle {
    public static void main(String[] files) throws Exception {
        for (String file : files) {
            Instances rows = new Instances(new java.io.FileReader(file));
            rows.setClassIndex(rows.numAttributes() - 1);
            Discretize filter = new Discretize();
            filter.setInputFormat(rows);
            rows = weka.filters.Filter.useFilter(rows, filter);
            Instances training = new Instances(rows, 0);
            for (int i = 0; i < rows.numInstances(); i += 2) training.add(rows.instance(i));
            for (String name : new String[] {"NaiveBayes", "AODE"}) {
                Classifier model = Classifier.forName("weka.classifiers.bayes." + name, null);
                model.buildClassifier(training);
                for (int i = 0; i < rows.numInstances(); i++)
                    for (double p : model.distributionForInstance(rows.instance(i)))
                        System.out.print(p + " ");
                System.out.println();
            }
            for (int a = 0; a < rows.numAttributes() - 1; a++)
                if (filter.getCutPoints(a) != null)
                    for (double cut : filter.getCutPoints(a)) System.out.print(cut + " ");
            System.out.println();
        }
    }
}
"""
NOMINAL = ["vote", "soybean", "primary-tumor"]
NUMERIC = ["iris", "glass", "diabetes", "credit-a", "vehicle"]


@pytest.fixture(scope="module")
def weka(data, tmp_path_factory):
    """By table: NB's and AODE's probabilities after training on every other row, and the cuts."""
    if not (Path(WEKA_JAR).exists() and shutil.which("javac")):
        unavailable("needs Debian's weka and default-jdk-headless")
    source = tmp_path_factory.mktemp("weka") / "Oracle.java"
    source.write_text(ORACLE)
    files = [data / "uci" / f"{name}.arff" for name in NOMINAL + NUMERIC]
    command = ["java", "-cp", WEKA_JAR, source, *files]
    ran = subprocess.run(command, capture_output=True, text=True, check=True, timeout=300)
    lines = [np.array(line.split(), float) for line in ran.stdout.splitlines()]
    return {name: lines[3 * i : 3 * i + 3] for i, name in enumerate(NOMINAL + NUMERIC)}


@pytest.mark.parametrize("name", NOMINAL)
def test_naive_bayes_and_the_spode_average_equal_wekas(weka, data, name):
    dataset = load_dataset(data / "uci" / f"{name}.arff")
    assert np.isnan(dataset.x).any()
    joints = log_joints(fit(dataset.take(np.arange(0, len(dataset), 2)), "paper"), dataset.x)
    spodes = np.logaddexp2.reduce(joints[:, 1:], axis=1)
    # Weka's AODE falls back on NB for a row that holds no superparent.
    spodes = np.where(np.isinf(spodes), joints[:, 0], spodes)
    nb, aode, _ = weka[name]
    assert np.abs(normalised(joints[:, 0]).ravel() - nb).max() < 1e-9
    assert np.abs(normalised(spodes).ravel() - aode).max() < 1e-9


@pytest.mark.parametrize("name", NUMERIC)
def test_cuts_equal_wekas(weka, data, name):
    ensemble = fit(load_dataset(data / "uci" / f"{name}.arff"), "paper")
    cuts = np.concatenate([cuts for cuts in ensemble.cuts if cuts is not None])
    assert len(cuts) > 5
    assert cuts == pytest.approx(weka[name][2], abs=1e-9)
