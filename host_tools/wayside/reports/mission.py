"""The page that `wayside simulate --report` writes."""

from collections.abc import Iterator, Sequence

from wayside.learn.curve import read_curve
from wayside.modelfile.held_out import held_out_rows
from wayside.planning.efforts import try_efforts, vehicle_j, with_effort
from wayside.planning.precision import ALL_THE_TIME, day_error, mission_day_error
from wayside.planning.simulation import Progress, Simulation
from wayside.planning.verdict import (
    error_of,
    found_heard,
    joules,
    needs,
    percent,
    shopping_rows,
    verdict,
)
from wayside.reports import mission_charts
from wayside.reports.page import Page
from wayside.settings.governing import engine_prices_nj
from wayside.tables.table import fold
from wayside_node.settings import parse_settings
from wayside_sim.mission import Outcome, run
from wayside_sim.mission.outcome import OTHER_RESULTS

_MOST_CLASSES = 20  # in a confusion matrix; with more, only the count errors are shown
_PACED_SHARE = 0.05
_SHARES = (0.5, 0.25, 0.1, 0.05, 0.02)


def mission_page(
    simulation: Simulation, outcome: Outcome, progress: Progress | None = None
) -> Page:
    """The verdict, and then the evidence. Run the mission with `story=True` to show a convoy."""
    installed = simulation.installation
    page = Page(
        f"{installed.name}: a simulated deployment",
        f"{installed.power.profiles['board'].title}; {simulation.vehicles.origin}; "
        f"seed {outcome.seed}. Nothing here was measured on a board.",
    )
    said = verdict(simulation, outcome)
    page.verdict(said.headline, said.detail, "good" if outcome.survived else "bad")
    for caution in simulation.cautions:
        page.warning(caution)
    page.figures(_figures(simulation, outcome))
    page.heading("What to buy")
    page.text(needs(installed, simulation.shopping))
    if rows := shopping_rows(simulation.shopping):
        page.table(("Any of these gives it", "In node.toml"), rows, "<<")
    if simulation.listens:
        _time_heard(page, outcome)
    page.heading("Charge and voltage")
    ungoverned = None if simulation.listens else at_full_effort(simulation, outcome)
    caption = "The battery's true state, which the node can only estimate."
    if ungoverned:
        caption += (
            f" At full effort it would be alive for {ungoverned.days_alive:.1f} days, and get "
            f"{ungoverned.correct:,} {simulation.unit}s right."
        )
    page.chart(mission_charts.battery(outcome, ungoverned), caption)

    page.heading("Where the energy went")
    sunlight = f" Sunlight gave {joules(outcome.harvested_j)}." if outcome.harvested_j else ""
    page.chart(
        mission_charts.energy(outcome),
        f"{joules(sum(outcome.energy_j.values()))} in all.{sunlight}",
    )
    if not simulation.listens:
        page.heading("Accuracy against energy")
        page.chart(
            mission_charts.efforts(try_efforts(simulation, outcome.seed, progress), outcome),
            "The firmware at each effort, on the same 600 or so vehicles: expect an error of up "
            "to 4 points. Energy is for sensing and classifying, and unsure counts as wrong.",
        )
    _what_more_would_buy(page, simulation, outcome)
    if outcome.vehicles:
        _counts(page, outcome, outcome.heard_share if simulation.listens else 1)
    _convoy(page, outcome)
    page.heading("Assumptions")
    page.text("Any figure here can be replaced in node.toml by a measurement of your own.")
    page.table(("Setting", "Value", "From"), _assumptions(simulation, outcome), "<<<")
    return page


def _figures(simulation: Simulation, outcome: Outcome) -> list[tuple[str, str]]:
    alive = f"{outcome.days_alive:.1f} of {outcome.mission_days:g}", "days alive"
    right = percent(outcome.correct, outcome.classified)
    if not simulation.listens:
        return [
            alive,
            (percent(outcome.classified, outcome.vehicles), f"of {simulation.unit}s classified"),
            (right, "of those right"),
            (joules(vehicle_j(outcome)) if outcome.classified else "-", "for each"),
        ]
    error = mission_day_error(outcome)
    return [
        alive,
        (percent(outcome.heard_share, 1), "of the time heard"),
        ("-" if error is None else error_of(error), "on a day's total, from sampling"),
        (percent(found_heard(outcome), outcome.vehicles_heard), "found, while it listened"),
        (right, "of its labels right"),
    ]


def _time_heard(page: Page, outcome: Outcome) -> None:
    page.heading("Time heard")
    page.chart(
        mission_charts.heard(outcome),
        "When the battery cannot pay for all the time, the node hears a random stretch of each "
        "quarter of an hour, and the report scales the counts up.",
    )
    if outcome.vehicles:
        page.text(
            "Sampling leaves a total within these bounds nine times in ten, on this road. The "
            "vehicles that the detector misses come on top."
        )
        a_day = outcome.vehicles / outcome.mission_days
        rows = [
            (f"{share:.0%}", *(error_of(day_error(a_day * n, share) or 0) for n in (1, 7, 30)))
            for share in _SHARES
        ]
        page.table(("Time heard", "A day", "A week", "30 days"), rows, ">>>>")


def at_full_effort(simulation: Simulation, outcome: Outcome) -> Outcome | None:
    """The same mission with no governor, if the governor did much in this one."""
    paced_days = sum(outcome.stage_days.values()) - outcome.stage_days["full"]
    if paced_days <= _PACED_SHARE * outcome.days_alive:
        return None
    return run(with_effort(simulation.scenario(outcome.seed), {}))


def _what_more_would_buy(page: Page, simulation: Simulation, outcome: Outcome) -> None:
    installed = simulation.installation
    curve = read_curve(installed.classifier.model)
    if curve is None or len(curve.steps) < 2:
        return
    nb_nj, step_nj = engine_prices_nj(installed.classifier, parse_settings(installed.settings))
    taken = outcome.spodes / max(1, outcome.classified + outcome.count("unsure"))
    page.heading("What more arithmetic would buy")
    page.text(
        f"From {held_out_rows(installed.classifier, curve.rows)}. Every attribute was read, and "
        "the mix of classes is the training data's."
    )
    page.table(
        ("SPODEs a vehicle", "Energy a vehicle", "Accuracy", ""),
        [
            (f"{steps:.3g}", joules((nb_nj + steps * step_nj) / 1e9),
             f"{curve.accuracy_at(steps):.1%}", remark)
            for steps, remark in sorted([*((s, "") for s in curve.steps), (taken, "this mission")])
        ],
        ">>><",
    )  # fmt: skip


def _counts(page: Page, outcome: Outcome, share: float) -> None:
    classes = outcome.classes
    page.heading("Counts by class")
    page.text(
        "The error compares what the log would claim, false and repeated detections included, "
        "with what passed. It holds for this mix of traffic only."
    )
    if 0 < share < ALL_THE_TIME:
        page.text(
            "Reported counts are scaled up by the time heard. Vehicles that passed at other times "
            "stand as missed."
        )
    rows = []
    for label, name in enumerate(classes):
        passed, row = sum(outcome.confusion[label]), outcome.confusion[label]
        reported = round(outcome.reported[label] / (share or 1))
        error = f"{reported / passed - 1:+.1%}" if passed else "-"
        right = percent(row[label], sum(row[:-1]))
        rows.append((name, f"{passed:,}", f"{reported:,}", error, right))
    page.table(("Class", "Passed", "Reported", "Count error", "Right, of those found"), rows)
    if len(classes) <= _MOST_CLASSES:
        page.text("The confusion matrix: what passed, by what the node made of it.")
        page.table(*confusion_table(classes, outcome.confusion))


def confusion_table(
    classes: Sequence[str], confusion: list[list[int]]
) -> tuple[list[str], list[list[str]]]:
    """Without the outcomes that nothing came to. The background class has only its outcome."""
    titles = [*classes, *(f"({result})" for result in OTHER_RESULTS)]
    vehicles = [at for at, name in enumerate(classes) if fold(name) != "background"]
    shown = [at for at in range(len(titles)) if at in vehicles or any(r[at] for r in confusion)]
    rows = [
        [classes[true], *(f"{row[at]:,}" for at in shown)]
        for true, row in enumerate(confusion)
        if true in vehicles or any(row)
    ]
    return ["", *(titles[at] for at in shown)], rows


def _convoy(page: Page, outcome: Outcome) -> None:
    story = outcome.story
    if story is None or max(story.truths) < 0:
        return
    page.heading("One convoy, step by step")
    page.chart(
        mission_charts.story(story, outcome.classes),
        f"On day {int(story.day) + 1}. A diamond is a vehicle's arrival and its naive Bayes; each "
        "dot is a SPODE that the scheduler gave it.",
    )
    rows = []
    for slot, truth in enumerate(story.truths):
        steps = [step for step in story.steps if step.slot == slot]
        if steps:
            answers = (_answer(step.probabilities, outcome) for step in (steps[0], steps[-1]))
            really = outcome.classes[truth] if truth >= 0 else "(false trigger)"
            rows.append((slot + 1, really, *answers, steps[-1].spodes))
    page.table(("Vehicle", "Was", "Naive Bayes", "In the end", "SPODEs"), rows, "<<<<")


def _answer(probabilities: tuple[float, ...], outcome: Outcome) -> str:
    best = max(probabilities)
    return f"{outcome.classes[probabilities.index(best)]}, {best:.0%}"


def _assumptions(simulation: Simulation, outcome: Outcome) -> Iterator[tuple[str, object, str]]:
    values, installed = simulation.deployment.values, simulation.installation
    stated = "node.toml, or its default"
    yield "mission.temperature_c", f"{values.mission.temperature_c:g}", f"{stated}; constant"
    if values.traffic.replay:
        yield "traffic.replay", values.traffic.replay, "node.toml"
    else:
        keys = ("vehicles_per_day", "convoy_size", "gap_s", "burstiness", "false_triggers_per_day")
        moving = bool(simulation.vehicles.examples.voices)
        for key, value in values.traffic.given(*keys, *("lead_s", "speed_kmh") * moving).items():
            if moving and key in {"convoy_size", "gap_s"} - values.traffic.model_fields_set:
                yield f"traffic.{key}", "by the flow", "fitted to three real roads"
            else:
                yield f"traffic.{key}", f"{value:g}", stated
    for key, value in simulation.truth(outcome.seed).items():
        if value != 1:
            yield f"truth.{key}", f"{value:.3g}", "drawn by this seed; the node is not told"
    if solar := installed.power.solar:
        yield "solar", f"{solar.mean_mw:.3g} mW on average", "node.toml"
    for section, profile in installed.power.profiles.items():
        for key, origin in profile.origins.items():
            yield f"{section}.{key}", profile[key], origin
    sensors = installed.sensing.costs.sensors if installed.sensing.costs else None
    for name, _, power_uw, warm_up_ms, window_ms in sensors or ():
        figures = f"{power_uw / 1000:g} mW for {warm_up_ms + window_ms} ms"
        yield f"costs.sensors.{name}", figures, "the costs in node.toml or in the model"
    if sensors == []:
        yield (
            "costs",
            f"{joules(installed.sensing.full_uj / 1e6)} for all reads",
            ("no sensor is described, so none takes time or power: add [costs]"),
        )
    own = ", and node.toml" if values.board.cycles else ""
    yield "board.cycles", "", f"counted on the emulated Pico{own}"
