"""A sweep as a table and as a page."""

from collections.abc import Sequence

from wayside.planning.sweep import Interval, Variant
from wayside.planning.verdict import error_of, joules
from wayside.reports import charts
from wayside.reports.page import Page

METHOD = "Means over the seeds, with 95% confidence intervals. Differences pair the seeds."
_MOST_DRAWN = 40


def _shown(found: Interval, style: str, scale: float = 1) -> str:
    mean = format(found.mean * scale, style)
    if found.high is None:
        return mean
    return f"{mean} ± {(found.high - found.mean) * scale:{style.lstrip('+')}}"


def table(variants: Sequence[Variant]) -> tuple[tuple[str, ...], list[tuple[str, ...]]]:
    """A listening node's governor changes the time heard, and a table node's a vehicle's cost."""
    listening = all(variant.listens for variant in variants)
    header = ("Variant", "Lasted", "Days alive", "Right", "Against first", "Accuracy %")
    rows: list[tuple[str, ...]] = []
    for variant in variants:
        found = variant.intervals()
        heard = _shown(found["heard_share"], ".1f", 100), error_of(found["day_error"].mean)
        rows.append(
            (
                variant.title,
                f"{sum(o.survived for o in variant.outcomes)} of {len(variant.outcomes)}",
                _shown(found["days_alive"], ".1f"),
                _shown(found["correct"], ",.0f"),
                _shown(variant.gain_over(variants[0]), "+,.0f") if rows else "",
                _shown(found["accuracy"], ".1f", 100),
                *(heard if listening else [joules(found["vehicle_j"].mean)]),
            )
        )
    return header + (("Heard %", "A day's total") if listening else ("A vehicle",)), rows


def cautions(variants: Sequence[Variant]) -> list[str]:
    """Each warning once, with its variant's title unless it holds for all."""
    found = (
        text if all(text in other.cautions for other in variants) else f"{variant.title}: {text}"
        for variant in variants
        for text in variant.cautions
    )
    return list(dict.fromkeys(found))


def sweep_page(variants: Sequence[Variant]) -> Page:
    found = [variant.intervals() for variant in variants]
    page = Page("Deployments compared", f"Simulated, with {len(variants[0].outcomes)} seeds each.")
    best = max(
        range(len(found)), key=lambda i: (found[i]["survived"].mean, found[i]["correct"].mean)
    )
    lasts = found[best]["survived"].mean
    page.verdict(
        f"Most right answers among those that last most often: {variants[best].title}.",
        f"It lasts the mission with {lasts:.0%} of the seeds. See the intervals before choosing.",
        "good" if lasts == 1 else "warn",
    )
    for caution in cautions(variants):
        page.warning(caution)
    shown = found[:_MOST_DRAWN]
    drawn, axes = charts.figure(1, 2, 0.9 + 0.35 * len(shown), sharey=True)
    for one, key, title in zip(
        axes, ("correct", "days_alive"), ("vehicles right", "days alive"), strict=True
    ):
        means = [figures[key].mean for figures in shown]
        halves = [
            (figures[key].high or mean) - mean for figures, mean in zip(shown, means, strict=True)
        ]
        one.errorbar(means, range(len(shown)), xerr=halves, fmt="o", capsize=3)
        one.set(xlabel=title, ylim=(len(shown) - 0.5, -0.5))
    titles = [variant.title.split(", ") for variant in variants[:_MOST_DRAWN]]
    axes[0].set_yticks(
        range(len(shown)), [", ".join(map(charts.label, parts)) for parts in titles]
    )
    page.chart(drawn, METHOD)
    page.table(*table(variants))
    return page
