"""Classes, groups, suspicious columns, and matching a table to a model."""

import numpy as np
import pytest

from wayside.dataset import Attribute
from wayside.errors import WaysideError, WaysideWarning
from wayside.tables import load_dataset, match_columns, match_labels, read_table

ROWS = 24
LEVEL = [(i * 7 % 11) / 2 for i in range(ROWS)]
LABEL = ["bus", "car"] * (ROWS // 2)
MODEL = (Attribute("level"), Attribute("road", ("wet", "dry")), Attribute("lanes", ("1", "2")))


@pytest.fixture
def saved(tmp_path):
    def save(text=None, **columns):
        rows = [columns, *zip(*columns.values(), strict=True)]
        path = tmp_path / "t.csv"
        path.write_text(text or "".join(",".join(map(str, row)) + "\n" for row in rows))
        return path

    return save


def test_target_ignore_and_group_are_found_in_any_case(saved):
    path = saved(Kind=LABEL, level=LEVEL, note=["a b"] * ROWS, day=[3, 3, 9] * 8)
    dataset = load_dataset(path, target="kind", ignore=["NOTE"], group="Day")
    assert (dataset.target, dataset.attributes) == ("Kind", (Attribute("level"),))
    assert dataset.groups.tolist() == [0, 0, 1] * 8
    with pytest.raises(WaysideError, match=r"no column 'levle'\. Did you mean 'level'"):
        load_dataset(path, ignore=["levle"])


def test_an_ignored_last_column_is_not_the_class_and_its_faults_do_not_matter(saved):
    path = saved(level=LEVEL, label=LABEL, note=[*LEVEL[1:], "oops"])
    assert load_dataset(path, ignore=["note"]).classes == ("bus", "car")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["refractive index", "region-centroid-row"])
def test_a_measurement_is_not_taken_for_an_id_by_its_last_word(saved, name):
    assert load_dataset(saved(**{name: LEVEL}, label=LABEL)).attributes[0].name == name


@pytest.mark.parametrize(
    ("name", "values", "looks_like"),
    [
        ("plate", [f"{'ABC'[i % 3]}X{i}" for i in range(ROWS)], "an ID"),
        ("clip_id", LEVEL, "an ID"),
        ("n", range(ROWS), "a row number"),
        ("when", [f"2024-05-01 10:{i % 3:02}" for i in range(ROWS)], "a date or time"),
    ],
)
def test_likely_ids_and_times_are_kept_with_a_warning(saved, name, values, looks_like):
    with pytest.warns(WaysideWarning, match=f"'{name}': this looks like {looks_like}.*--ignore"):
        dataset = load_dataset(saved(**{name: values}, level=LEVEL, label=LABEL))
    assert len(dataset.attributes) == 2


def test_labels_that_differ_by_case_or_spaces_are_merged(saved):
    with pytest.warns(WaysideWarning, match="'BUS' as 'bus'"):
        dataset = load_dataset(saved(level=LEVEL, label=["BUS", " car ", *LABEL[2:]]))
    assert (dataset.classes, dataset.y.tolist()) == (("bus", "car"), [0, 1] * 12)


def test_numeric_labels_are_classes_in_numeric_order(saved):
    dataset = load_dataset(saved(level=LEVEL, label=["10", "2", "2.0"] * 8))
    assert (dataset.classes, dataset.y.tolist()) == (("2", "10"), [1, 0, 0] * 8)


def test_a_class_of_one_row_is_pointed_out(saved):
    with pytest.warns(WaysideWarning, match="only one row .* 'cra'"):
        load_dataset(saved(level=LEVEL, label=[*LABEL[1:], "cra"]))


def test_a_few_numbers_beside_a_common_word_are_categories_and_say_so(saved):
    with pytest.warns(WaysideWarning, match="line 4, column 'doors': '5more' .* categories"):
        dataset = load_dataset(saved(doors=[2, 4, "5more"] * 8, label=LABEL))
    assert dataset.attributes[0].levels == ("2", "4", "5more")


def test_measurements_do_not_become_categories_however_common_a_word_is(saved):
    with pytest.raises(WaysideError, match="line 13, column 'level': 'unknown' is not a number"):
        load_dataset(saved(level=[*LEVEL[:11], *["unknown"] * 13], label=LABEL))


@pytest.mark.parametrize(
    ("label", "message"),
    [
        ([i * 0.37 for i in range(ROWS)], "look like a measurement.*--target"),
        (["car"] * ROWS, "every row is 'car'"),
        ([f"AB{i}" for i in range(ROWS)], "like an ID"),
        ([""] * ROWS, "it is empty"),
    ],
)
def test_a_last_column_that_cannot_be_the_class_is_explained(saved, label, message):
    with pytest.raises(WaysideError, match=message):
        load_dataset(saved(level=LEVEL, label=label))


def test_a_row_with_no_group_is_refused(saved):
    with pytest.raises(WaysideError, match="line 3, column 'day': the group is missing"):
        load_dataset(saved(day=[1, ""] * 12, level=LEVEL, label=LABEL), group="day")


def test_columns_match_by_name_in_any_order_and_case(saved):
    table = read_table(saved("extra,LANES,Road, Level\nx,2.0,DRY,1.5\ny,1,icy,NA\n"))
    with pytest.warns(WaysideWarning, match="line 3, column 'Road': .* does not know 'icy'"):
        x = match_columns(table, MODEL)
    np.testing.assert_array_equal(x, [[1.5, 1, 1], [np.nan, np.nan, 0]])
    assert match_labels(table, "extra", ("y", "x")).tolist() == [1, 0]


def test_spaces_underscores_and_dots_in_a_name_are_alike(saved):
    table = read_table(saved("Weight kg,level.db\n1,2\n"))
    wanted = [Attribute("level_db"), Attribute("weight_kg")]
    assert match_columns(table, wanted).tolist() == [[2, 1]]


def test_a_table_with_no_header_matches_by_position_and_says_so(saved):
    with pytest.warns(WaysideWarning, match="no header"):
        assert match_columns(read_table(saved("1.5,dry,2\n")), MODEL).tolist() == [[1.5, 1, 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("level,raod,lanes\n1,dry,2\n", "needs the column 'road'.*Did you mean 'raod'"),
        ("level,road,lanes\nloud,dry,2\n", "line 2, column 'level': 'loud' is not a number"),
        ("Level,LEVEL,road,lanes\n1,2,dry,2\n", "could be column 'Level' or 'LEVEL'"),
    ],
)
def test_a_table_that_does_not_fit_the_model_is_refused(saved, text, message):
    with pytest.raises(WaysideError, match=message):
        match_columns(read_table(saved(text)), MODEL)
