"""The views of the statistics that ask only for other axes and words than the default ones."""

from pisalens.analyses.statistic_axes import AXES, OWN_FUNCTION
from pisalens.present.default_views import plain_views

MEAN = plain_views(AXES["mean"])
SD = plain_views(AXES["sd"])
PERCENTILES = plain_views(AXES["percentiles"])
SHARES = plain_views(AXES["shares"])
CORRELATION = plain_views(AXES["correlation"])
CUSTOM = plain_views(OWN_FUNCTION)
