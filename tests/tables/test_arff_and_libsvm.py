import random

import numpy as np
import pytest
from scipy.io import arff
from sklearn.datasets import load_svmlight_file

from tests.support import uci
from wayside.dataset import Attribute
from wayside.errors import WaysideError
from wayside.tables import load_dataset, match_columns, read_table

pytestmark = pytest.mark.filterwarnings("ignore::wayside.errors.WaysideWarning")

LOOSE = """\
% a comment
@RELATION 'north road'
@Attribute 'axle count' INTEGER [2,9]
@attribute load{ 'none, at all', "it's \\"full\\"",
    half }   % continued
@attribute seen date "yyyy-MM-dd HH:mm"
@attribute class {bus,car,tram}
@DATA
2, 'none, at all', "2024-05-01 10:00", car % why not
?\thalf\t?\tbus
{0 3, 1 'it\\'s "full"', 3 car}
{}
4,?,?,car,{1}
"""


def load(tmp_path, text, name="t.arff"):
    (tmp_path / name).write_text(text)
    return load_dataset(tmp_path / name)


def test_quotes_sparse_rows_dates_and_a_loose_header(tmp_path):
    dataset = load(tmp_path, LOOSE)
    assert dataset.attributes[:2] == (
        Attribute("axle count"),
        Attribute("load", ("none, at all", 'it\'s "full"', "half")),
    )
    nan = np.nan
    expected = [[2, 0, 0], [nan, 2, nan], [3, 1, nan], [0, 0, nan], [4, nan, nan]]
    np.testing.assert_array_equal(dataset.x, expected)
    assert (dataset.classes, dataset.y.tolist()) == (("bus", "car", "tram"), [1, 0, 1, 0, 1])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\tbus", "\tbuss", "line 10, column 'class': 'buss' is not .* Did you mean 'bus'"),
        ("4,?", "four,?", "line 13, column 'axle count': 'four' is not a number"),
        ("4,?,", "4,", "line 13: 3 values for 4 attributes"),
        ("{1}", "{0.5}", "line 13: rows cannot have weights"),
        ("{0 3", "{7 3", "line 11: '7 3' is not a sparse entry"),
        ("INTEGER", "intger", "line 3: .* Did you mean 'integer'"),
        ("INTEGER", "relational", "line 3: .* relational"),
        ("half }", "half", "line 4: .* no closing brace"),
        ('10:00", car', "10:00, car", "line 9: a quote is never closed"),
        ("@DATA", "", "then @data"),
    ],
)
def test_faults_are_named_with_their_line(tmp_path, old, new, message):
    with pytest.raises(WaysideError, match=message):
        load(tmp_path, LOOSE.replace(old, new))


@pytest.mark.parametrize("sample", [LOOSE, "+1 1:0.5 3:2 # note\n-1 qid:4 2:1e3\n1\n"])
def test_mutated_files_give_a_whole_dataset_or_a_message(tmp_path, sample):
    rng = random.Random(0)
    pieces = [*"{}'\"\\,%@?: \t\n09#", "@data", "@attribute", "\0", "\u00b2", ""]
    loaded, messages = 0, []
    for _ in range(1500):
        text = sample
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(pieces) + text[at + rng.choice([0, 1, 1, 9]) :]
        try:
            dataset = load(tmp_path, text)
        except WaysideError as error:
            messages.append(str(error))
            continue
        loaded += 1
        for attribute, column in zip(dataset.attributes, dataset.x.T, strict=True):
            assert attribute.levels is None or not (column >= len(attribute.levels)).any()
    assert loaded > 50
    assert all("t.arff" in message for message in messages)


def test_all_60_uci_tables_have_the_manifests_counts(data):
    assert len(uci.manifest()) == 60
    for name, entry in uci.manifest().items():
        table = read_table(data / "uci" / entry["file"])
        classes, y = table.column(entry["class_column"]).coded()
        found = (len(table), len(table.columns) - 1, len(classes), len(set(y) - {-1}))
        keys = ("rows", "attributes", "classes_declared", "classes_present")
        assert found == tuple(int(entry[key]) for key in keys), name


@pytest.mark.parametrize("name", ["colic", "credit-g", "labor", "sonar"])
def test_every_cell_equals_scipys(data, name):
    theirs, _ = arff.loadarff(data / "uci" / f"{name}.arff")
    for column in read_table(data / "uci" / f"{name}.arff").columns:
        if column.numeric:
            np.testing.assert_array_equal(column.numbers, theirs[column.name])
        else:
            ours = [(*column.texts, "?")[code] for code in column.codes]
            assert ours == [cell.decode().strip("'") for cell in theirs[column.name]]


def test_other_libraries_awkward_samples_load_or_are_explained(data):
    refused = {}
    for path in sorted((data / "formats").glob("[al]*/*")):
        try:
            read_table(path)
        except WaysideError as error:
            refused[path.stem] = str(error)
    reasons = {
        "nodata": "no data",
        "test2": "5 values for 10 attributes",
        "test3": "unknown type",
        "test9": "relational",
        "test10": "relational",
        "svmlight_multilabel": "several labels",
    }
    assert refused.keys() == reasons.keys()
    assert all(reason in refused[name] for name, reason in reasons.items())


def test_libsvm_equals_scikit_learns_reading(tmp_path):
    text = "# SensIT's layout\n+1 1:0.5 4:-2e-1\n-1 qid:3 2:7 # note\n1.0\n-1 3:1\n"
    dataset = load(tmp_path, text, "vehicles")
    x, y = load_svmlight_file(str(tmp_path / "vehicles"))
    np.testing.assert_array_equal(dataset.x, x.toarray())
    assert [float(dataset.classes[label]) for label in dataset.y] == y.tolist()

    (tmp_path / "new").write_text("1 2:5\n")  # it never mentions the last two columns
    assert match_columns(read_table(tmp_path / "new"), dataset.attributes).tolist() == [
        [0, 5, 0, 0]
    ]
