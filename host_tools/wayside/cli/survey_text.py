"""A survey on the terminal: how much was heard, the answers, and then the tables."""

from wayside.cli import output
from wayside.reports.logs import hour_table
from wayside.reports.survey import words
from wayside.reports.survey.answers import answers, comparison, coverage
from wayside.reports.survey.document import UNNAMED, Document
from wayside.reports.survey.method import has_unnamed_directions, notes_of
from wayside.survey import SiteSurvey

_MOST_HOURS = 48  # more would scroll the answers away


def _say_table(table: words.Table) -> None:
    output.say()
    output.say_table(*table)


def _say_site(document: Document, site: SiteSurvey) -> None:
    output.say(f"{site.name}: {words.dates(site)}")
    for line in filter(None, (coverage(site), *site.doubts)):
        output.say(line)
    output.say()
    for question, answer in answers(document, site):
        output.say(f"{question} {answer}")
    if site.change and site.change.compared:
        _say_table(words.change_table(document, site.change))
    for table in words.kind_tables(document, site):
        _say_table(table)
    if site.audit:
        output.say("\n" + words.audit_sentence(site))
        output.say_table(*words.audit_table(site))
    output.say("\n".join(["", *notes_of(site), *site.estimates.notes, ""]))


def say_survey(document: Document, with_hours: bool) -> None:
    survey = document.survey
    for site in survey.sites:
        _say_site(document, site)
    if len(survey.sites) > 1:
        output.say_table(*words.sites_table(document))
        output.say("\n".join(["", *(answer for _, answer in comparison(document)), ""]))
    if survey.nodes:
        if with_hours and len(hours := survey.hours()) <= _MOST_HOURS:
            classes = dict.fromkeys(name for site in survey.sites for name in site.traffic.classes)
            output.say_table(*hour_table(hours, list(classes)))
        output.say(words.nodes_together(survey) + "\n")
    output.say(f"Times are {survey.options.zone}.")
    if any(map(has_unnamed_directions, survey.sites)):
        unnamed = ", and ".join(f"{title} is {name!r}" for name, title in UNNAMED.items())
        output.say(f'{unnamed}. Name them as in --direction-name "right=To town".')
