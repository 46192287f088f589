"""What comes with each prediction: how far off it may be, and whether the training rows cover it."""

from fewfit.trust.interval import Interval
from fewfit.trust.region import Region

__all__ = ["Interval", "Region"]
