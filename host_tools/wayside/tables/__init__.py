"""The one way in for tables: CSV, TSV, xlsx, ARFF and LIBSVM, plain or compressed."""

from wayside.tables.labelled import dataset_from, load_dataset
from wayside.tables.matching import match_columns, match_labels
from wayside.tables.reader import read_table
from wayside.tables.table import Column, Table

__all__ = [
    "Column",
    "Table",
    "dataset_from",
    "load_dataset",
    "match_columns",
    "match_labels",
    "read_table",
]
