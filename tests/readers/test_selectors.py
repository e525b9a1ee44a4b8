import pytest
from checks import fails

from browserfetch.options import FetchOptions, ScreenshotOptions
from browserfetch.readers.html.selection import check_selectors


@pytest.mark.parametrize("selector", ["div[", "a,", "//main", "text=Hello", "a >> b", "p)", "p:"])
def test_a_malformed_selector_is_refused_wherever_it_stands(selector):
    for options in (
        FetchOptions(selector=selector),
        FetchOptions(exclude=selector),
        FetchOptions(wait_for=selector),
        FetchOptions(actions=[{"type": "click", "selector": selector}]),
        ScreenshotOptions(selector=selector),
    ):
        with fails("INVALID_OPTION"):
            check_selectors(options)


@pytest.mark.parametrize(
    "selector",
    ["p:lang(en)", ":scope > a", r".md\:flex:not(:defined)", 'a[href*="("]:visited', "& p::before"],
)
def test_what_only_the_browser_knows_is_refused_only_where_lexbor_would_match_it(selector):
    check_selectors(ScreenshotOptions(selector=selector, exclude=selector))
    check_selectors(FetchOptions(wait_for=selector, selector="main > p:has(a)"))
    with fails("INVALID_OPTION"):
        check_selectors(FetchOptions(selector=selector))
