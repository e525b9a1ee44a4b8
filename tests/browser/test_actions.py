import pytest
from checks import fails
from sites import PROSE, app

SEARCH = f"""{PROSE}<form onsubmit="out.textContent = 'Results for ' + q.value; return false"><input id=q></form>
<button id=go onclick="fetch('/echo?delay=0.2&text=Clicked').then(r => r.text()).then(t => out.append(' ', t))">Go</button>
<a id=away href=/other>Other</a><p id=out></p><div style='height:3000px'></div>"""


async def test_actions_run_in_order_before_the_read(fetcher, site):
    actions = [
        {"type": "fill", "selector": "#q", "value": "saws"},
        {"type": "press", "key": "Enter"},
        {"type": "click", "selector": "#go"},
        {"type": "wait", "selector": "#out"},
        {"type": "scroll"},
        {"type": "wait", "seconds": 0.1},
        {"type": "press", "selector": "#q", "key": "x"},
    ]
    script = "q.oninput = () => q.value.length > 4 && out.append(scrolled); onscroll = () => scrolled = ' Scrolled'"
    page = await fetcher.fetch(site.add("/", app(SEARCH, script)), actions=actions)
    assert "Results for saws Clicked Scrolled" in page.content


async def test_an_action_may_lead_to_another_page(fetcher, site):
    site.add("/other", f"<h1>Other page</h1>{PROSE}")
    page = await fetcher.fetch(
        site.add("/", SEARCH), actions=[{"type": "click", "selector": "#away"}]
    )
    assert page.url == f"{site.url}/other" and "# Other page" in page.content


@pytest.mark.parametrize("option", [{"wait_for": "#late"}, {"wait_for_text": "at  LAST"}])
async def test_wait_for_outlasts_readiness(fetcher, site, option):
    script = (
        "const start = Date.now(); setInterval(() => late.hidden = Date.now() - start < 1500, 50)"
    )
    page = await fetcher.fetch(
        site.add("/", app(f"{PROSE}<p id=late hidden>At last</p>", script)), **option
    )
    assert "At last" in page.content


@pytest.mark.parametrize(
    "option",
    [{"selector": "#no"}, {"wait_for": "#no"}, {"actions": [{"type": "click", "selector": "#no"}]}],
    ids=["selector", "wait_for", "action"],
)
async def test_a_selector_that_matches_nothing_is_no_match(fetcher, site, option):
    with fails("NO_MATCH", "#no"):
        await fetcher.fetch(site.add("/", app()), timeout=6, **option)


@pytest.mark.parametrize(
    "option",
    [
        {"wait_for": "p["},
        {"actions": [{"type": "click"}]},
        {"actions": [{"type": "press", "key": "Nope"}]},
        {"wait_for": "p", "render": "never"},
        {"headers": {"X": "a\r\nHost: b"}},
        {"no_such_option": 1},
    ],
    ids=str,
)
async def test_an_option_that_makes_no_sense_is_refused(fetcher, site, option):
    with fails("INVALID_OPTION"):
        await fetcher.fetch(site.add("/", app()), **option)


async def test_a_selector_for_what_a_script_adds_brings_the_browser(fetcher, site):
    html = f"<main>{PROSE}<p id=a></p></main><script>a.innerHTML = '<b>Added</b><i>Not this</i>'</script>"
    page = await fetcher.fetch(site.add("/", html), selector="#a:has(b)", exclude="i")
    assert (page.content.strip(), page.via) == ("**Added**", "browser")
