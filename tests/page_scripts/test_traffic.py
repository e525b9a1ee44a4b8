import pytest

from browserfetch.browser.readiness import Traffic


@pytest.mark.parametrize(
    ("script", "is_own", "missing"),
    [
        ("fetch('/gone')", True, True),
        ("fetch('/gone')", False, False),
        ("fetch('/')", True, False),
        ("import('/gone').catch(() => {})", True, False),
    ],
)
def test_data_is_missing_only_after_the_sites_own_404_for_data(page, site, script, is_own, missing):
    page.goto(site.add("/", "<p>Home</p>"))
    traffic = Traffic(site.url if is_own else "http://elsewhere.test", False, lambda: None)
    with page.expect_response(lambda each: "favicon" not in each.url) as response:
        page.evaluate(script)
    traffic.answered(response.value)
    assert traffic.data_is_missing() is missing
