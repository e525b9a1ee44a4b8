import pytest
from checks import fails
from sites import PROSE, app

from browserfetch import NoMatch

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
async def test_a_selector_that_matches_nothing_is_no_match(fetcher, site, clock, option):
    call = fetcher.fetch(site.add("/", app(script="fetch('/echo')")), timeout=8, **option)
    with fails("NO_MATCH", "#no"):
        await clock.run_out(call, 8, once=lambda: site.requests("/echo"), left=3)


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


FORM = f"""{PROSE}<header><button onclick="out.append(' wrong')">Order</button></header><h2>Order</h2>
<form onsubmit="out.append(` Sent ${{[...new FormData(this).values()].join()}}.`); return false">
<table><tr><td>Name / "firm"<td><input name=who></table>
<label>Size <select name=size><option value=s>Small<option value=l>Extra  large</select></label>
<label>Wood <select name=wood><option value=o>Oak<option value=e>Elm</select></label>
<label><input type=checkbox name=wrap> Wrap it</label><button>Order →</button></form>
<button aria-haspopup=listbox onclick="woods.hidden = false">Finish</button>
<ul id=woods role=listbox hidden><li role=option onclick="out.append(' Oiled.')">Oil</ul>
<span onmouseenter="out.append(' Hovered.')">What’s this?</span>
<button>Delete one</button><button>Delete all</button><p id=out></p>"""


async def test_steps_name_their_targets_as_a_reader_would(fetcher, site):
    actions = [
        {"type": "select", "text": "size", "value": "extra large"},
        {"type": "select", "text": "Wood", "value": "e"},
        {"type": "click", "text": "Wrap it"},
        {"type": "fill", "text": 'Name / "firm"', "value": "Ada"},
        {"type": "click", "text": "Order"},
        {"type": "wait", "text": "Sent"},
        {"type": "select", "text": "Finish", "value": "Oil"},
        {"type": "hover", "text": "What's this?"},
    ]
    page = await fetcher.fetch(site.add("/", FORM), actions=actions, timeout=90)
    assert "Sent Ada,l,e,on. Oiled. Hovered." in page.content and "wrong" not in page.content


@pytest.mark.parametrize(
    ("step", "offer"),
    [
        ({"type": "click", "text": "Delete"}, 'On offer: button "Delete one"'),
        ({"type": "select", "text": "Wood", "value": "Ash"}, 'On offer: "Oak"; "Elm".'),
    ],
)
async def test_a_step_that_fails_says_what_was_on_offer(fetcher, site, step, offer):
    echo = "<input id=pw type=password oninput='said.textContent = this.value'><button id=said></button>"
    actions = [{"type": "fill", "selector": "#pw", "value": "hunter2"}, step]
    with pytest.raises(NoMatch, match=f"^Action 2 .{step['type']}. ") as failure:
        await fetcher.fetch(site.add("/", FORM + echo), actions=actions, timeout=90)
    assert offer in failure.value.message and "hunter2" not in failure.value.message


async def test_a_repeated_click_stops_at_its_limit_and_says_so(fetcher, site):
    html = f"""{PROSE}<p id=out></p><button onclick="out.append('More. ')">Load more</button>"""
    actions = [{"type": "click", "text": "load more", "repeat": 3}]
    page = await fetcher.fetch(site.add("/", html), actions=actions, timeout=90)
    [warning] = page.warnings
    assert page.content.count("More.") == 3
    assert warning.code == "FEED_CUT" and '"repeat": 6' in warning.message


async def test_rows_and_controls_of_a_rendered_page(fetcher, site):
    html = f"""{PROSE}<x-box id=box></x-box><div id=pane style="height:200px;overflow:auto">
    <div id=list style="height:1200px;position:relative"></div></div>"""
    script = """box.attachShadow({mode: 'closed'}).innerHTML =
      '<p class=row><b>Shadow</b><b style="display:none">SECRET</b></p><label>PIN <input type=password></label>';
    (pane.onscroll = () => { const first = Math.floor(pane.scrollTop / 40);
      list.innerHTML = [0, 1, 2, 3, 4, 5].map(n => n + first).filter(n => n < 30).map(n =>
        `<div class=row style="position:absolute;height:40px;top:${n * 40}px"><b>Row ${n}.</b></div>`).join('') })()"""
    page = await fetcher.fetch(
        site.add("/", app(html, script)),
        extract={"rows": ".row", "fields": {"names": {"selector": "b", "all": True}}},
        controls=True,
        actions=[{"type": "fill", "text": "PIN", "value": "8246"}],
        timeout=90,
    )
    assert [row["names"] for row in page.data] == [["Shadow"], *([f"Row {n}."] for n in range(30))]
    assert [str(each) for each in page.controls] == ['password "PIN" (input[type=password])']
