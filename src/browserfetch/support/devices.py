"""The devices that a call may pose as. scripts/devices.py writes the table from Playwright's.

It is a file of our own so that the plain route need not start Playwright to learn a user agent.
"""

import json
import re
from difflib import get_close_matches
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Device(NamedTuple):
    name: str
    user_agent: str
    width: int
    height: int
    screen_width: int
    screen_height: int
    pixel_ratio: float
    is_mobile: bool
    has_touch: bool


def device_named(name: str) -> Device:
    """Case, spaces and hyphens do not count. Raises ValueError with the nearest names."""
    devices, key = _devices(), _key(name[:100])
    if key in devices:
        return devices[key]
    near = [devices[each].name for each in get_close_matches(key, devices, 5, cutoff=0.3)]
    names = ", ".join(near or ["iPhone 15", "Pixel 7"])
    raise ValueError(f"no such device. The nearest are {names}")


def _key(name: str) -> str:
    return re.sub(r"[^\w+]|_", "", name.casefold())


@cache
def _devices() -> dict[str, Device]:
    rows = json.loads((files(__package__) / "devices.json").read_bytes())
    return {_key(row[0]): Device(*row) for row in rows}
