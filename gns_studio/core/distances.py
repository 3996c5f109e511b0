"""How far apart two figures are."""

from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from gns_studio.core.geometry import Bitmap, Points


def modified_hausdorff(one: Points, other: Points) -> float:
    """The distance of Dubuisson and Jain (1994) between two sets of points."""
    between = cdist(one, other)
    return float(max(between.min(0).mean(), between.min(1).mean()))


def can_pair(alike: Bitmap) -> bool:
    """Whether each row can have a column of its own that is true."""
    return bool(alike[linear_sum_assignment(alike, maximize=True)].all())
