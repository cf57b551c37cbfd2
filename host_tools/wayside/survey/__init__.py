"""A traffic survey: counts, statistics and their errors, with no drawing."""

from wayside.survey.all_sites import Survey, survey
from wayside.survey.estimates import Estimate, Estimates
from wayside.survey.intervals import Intervals
from wayside.survey.layout import Layout
from wayside.survey.options import SurveyOptions
from wayside.survey.site import SiteSurvey

__all__ = [
    "Estimate",
    "Estimates",
    "Intervals",
    "Layout",
    "SiteSurvey",
    "Survey",
    "SurveyOptions",
    "survey",
]
