"""The arithmetic of image limits."""

from bisect import bisect_left
from math import ceil

from browserfetch.options import ImageLimits

PATCH = 28

Size = tuple[int, int]


def fits(size: Size, limits: ImageLimits) -> bool:
    patches = ceil(size[0] / PATCH) * ceil(size[1] / PATCH)
    return max(size) <= limits.max_side and patches <= limits.max_patches


def with_long_side(size: tuple[float, float], side: int) -> Size:
    scale = side / max(size)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def fitted(size: Size, limits: ImageLimits) -> Size:
    """The largest size of the same shape within the limits; never an enlargement."""
    sides = range(1, min(max(size), limits.max_side) + 1)
    side = bisect_left(sides, True, key=lambda each: not fits(with_long_side(size, each), limits))
    return with_long_side(size, side)


def largest_height(width: int, limits: ImageLimits) -> int:
    """The tallest tile of this width that is scaled no more than its width alone forces."""
    shown = min(width, limits.max_side, limits.max_patches * PATCH)
    height = min(limits.max_side, limits.max_patches // ceil(shown / PATCH) * PATCH)
    return height * width // shown
