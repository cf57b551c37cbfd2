"""The experiment of Hui, Yang and Webb (2009) on any tables: which scheduler spends steps best."""

from wayside.study.experiment import compare
from wayside.study.members import Members, trees
from wayside.study.results import Study, StudyOptions

__all__ = ["Members", "Study", "StudyOptions", "compare", "trees"]
