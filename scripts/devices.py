"""Writes src/browserfetch/support/devices.json from Playwright's list, when that changes."""

import json
from pathlib import Path

from playwright.sync_api import sync_playwright

TARGET = Path(__file__).parents[1] / "src/browserfetch/support/devices.json"


def row(name: str, device: dict) -> list:
    view = device["viewport"]
    screen = device.get("screen", view)
    sizes = [view["width"], view["height"], screen["width"], screen["height"]]
    traits = [device[each] for each in ("device_scale_factor", "is_mobile", "has_touch")]
    return [name, device["user_agent"], *sizes, *traits]


if __name__ == "__main__":
    with sync_playwright() as playwright:
        rows = [row(*each) for each in playwright.devices.items()]
    # A name that has been offered stays, though Playwright may drop it.
    known = json.loads(TARGET.read_text()) if TARGET.exists() else []
    merged = {each[0]: each for each in known + rows}
    TARGET.write_text("[\n" + ",\n".join(map(json.dumps, merged.values())) + "\n]\n")
