"""Which schedulers suit the trees of a forest, on the development tables.

python -m benchmarks.forest
"""

from sklearn.ensemble import RandomForestClassifier

from benchmarks.accuracy import parts
from tests.support import uci
from wayside.cli.output import say, say_table
from wayside.study import StudyOptions, compare, summary, trees
from wayside_node.engine.schedulers import SCHEDULERS

STEPS = 200

if __name__ == "__main__":
    datasets = [dataset for _, dataset in uci.datasets(parts()["development"])]
    options = StudyOptions((*SCHEDULERS, "random"), (STEPS,), folds=5)
    forest = RandomForestClassifier(30, max_depth=8, random_state=0)
    study = compare(datasets, options, members=trees(forest))
    standing = study.standing(STEPS, "error")
    say(f"{summary.setting(study)}\n{summary.ends(study)}")
    say_table(*summary.standings_table(study, [standing]))
    say(str(standing.friedman))
    if gain := summary.gain_table(study):
        say_table(*gain)
