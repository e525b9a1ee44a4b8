"""All that a reader could reach without leaving the page, and nothing that no reader can see."""

import re

import pytest
from checks import codes, has_prose
from sites import PROSE, app

TALL = "<div style='height:4000px'></div>"


@pytest.fixture
def read(fetcher, site):
    async def read(html, script="", markup="", **options):
        page = app(f"<main><h1>Guide</h1>{PROSE}{html}</main>", script, markup)
        return await fetcher.fetch(site.add("/", page), **options)

    return read


def in_order(page, *parts):
    return re.search(".*".join(map(re.escape, parts)), page.content, re.DOTALL)


async def test_shadow_roots_are_read_with_their_slots_in_order(read):
    page = await read(
        "<x-a id=host><b slot=last>Third</b><i slot=first>First</i><u slot=none>Unslotted</u></x-a>",
        "host.attachShadow({mode: 'closed'}).innerHTML ="
        " '<p><slot name=first>Fallback</slot> Second <slot name=last></slot></p>'",
        "<div><template shadowrootmode=closed><p>Declared</p></template></div>",
        main_content=False,
    )
    assert in_order(page, "First", "Second", "Third", "Declared")
    assert "Fallback" not in page.content and "Unslotted" not in page.content


async def test_frames_of_any_origin_are_read_in_place(read, site, other_site):
    site.add("/deep/inner", "<p>Innermost <a href=sibling>link</a></p>")
    inner = f"<iframe src={site.url}/deep/inner></iframe>"
    late = "fetch('/echo?delay=0.3').then(() => app.append('Late in the frame'))"
    framed = other_site.add("/docs/frame", app(f"<p><a href=next>Framed</a></p>{inner}", late))
    page = await read(
        f"<iframe src={framed}></iframe><p>Between</p><iframe srcdoc='<p>Inline frame</p>'></iframe>"
        f"{TALL}<iframe loading=lazy src=/echo?text=Lazy+frame></iframe>"
        "<iframe width=1 height=1 srcdoc='Tracking pixel'></iframe>"
    )
    assert in_order(
        page, f"[Framed]({other_site.url}/docs/next)", f"[link]({site.url}/deep/sibling)",
        "Late in the frame", "Between", "Inline frame", "Lazy frame",
    )  # fmt: skip
    assert "Tracking pixel" not in page.content and codes(page) == []


async def test_tabs_that_are_made_on_click_come_under_their_labels(read):
    script = """const names = ['Ruby', 'Perl', 'Lua'];
    async function show(name, inner = 'Old') {
      const text = await (await fetch('/echo?text=' + name + '+' + inner + '+sample')).text();
      const list = (all, on, call) => `<div role=tablist>${all.map(each =>
        `<button role=tab aria-selected=${each == on} onclick="${call(each)}">${each}</button>`).join('')}</div>`;
      const nested = name != 'Perl' ? text : list(['Old', 'New'], inner, each => `show('Perl', '${each}')`) + `<div role=tabpanel>${text}</div>`;
      tabs.innerHTML = list(names, name, each => `show('${each}')`) + `<div role=tabpanel>${nested}</div>`;
    } show('Ruby')"""
    page = await read("<div id=tabs></div><p>After the tabs</p>", script)
    samples = ["Ruby Old sample", "Perl Old sample", "Perl New sample", "Lua Old sample"]
    assert in_order(
        page,
        "**Ruby**",
        samples[0],
        "**Perl**",
        samples[1],
        "**New**",
        samples[2],
        "**Lua**",
        samples[3],
        "After the tabs",
    )
    assert [page.content.count(each) for each in samples] == [1, 1, 1, 1]


@pytest.mark.parametrize("exclusive", ["true", "false"])
async def test_accordions_that_are_made_on_click_are_read(read, exclusive):
    script = f"""let open = [];
    function draw() {{ faq.innerHTML = [1, 2, 3].map(n => `<div><h3><button aria-expanded=${{open.includes(n)}}
      onclick="open_(${{n}})">Question ${{n}}</button></h3>${{open.includes(n) ? `<p>Answer ${{n}}</p>` : ''}}</div>`).join('') }}
    function open_(n) {{ open = {exclusive} ? [n] : [...open, n]; draw() }}
    draw(); lazy.ontoggle = () => lazy.append('Made on toggle')"""
    page = await read(
        "<div id=faq></div><details id=lazy><summary>More</summary></details>", script
    )
    parts = [f"{kind} {n}" for n in (1, 2, 3) for kind in ("Question", "Answer")]
    assert in_order(page, *parts, "Made on toggle")
    assert [page.content.count(each) for each in parts] == [1] * 6


async def test_unfolding_never_submits_navigates_or_presses_an_ordinary_button(read, site):
    page = await read(
        """<form action=/sent onsubmit="fetch('/sent')"><button aria-expanded=false>Details</button></form>
        <div><a href=/left aria-expanded=false>Elsewhere</a></div>
        <div><button aria-expanded=false onclick="location = '/left'">Moves</button></div>
        <div><button onclick="fetch('/pressed')">Delete</button></div>
        <div><button aria-haspopup=menu aria-expanded=false onclick="fetch('/pressed')">Menu</button></div>
        <div><button onclick="fetch('/pressed')">Load more</button></div>"""
    )
    assert has_prose(page) and [each.path for each in site.seen] == ["/"]
    assert codes(page) == ["FEED_CUT"]


async def test_sections_that_load_on_scroll_are_read(read):
    script = """const load = async (it) => it.textContent = await (await fetch('/echo?text=Loaded+' + it.id)).text();
    for (const it of [one, three]) new IntersectionObserver(([seen]) => seen.isIntersecting && load(it)).observe(it);
    onscroll = () => { const {top, bottom} = two.getBoundingClientRect(); if (top < innerHeight && bottom > 0) load(two) }"""
    sections = "".join(
        f"{TALL}<section id={name} style='height:200px'></section>"
        for name in ("one", "two", "three")
    )
    page = await read(sections + TALL, script)
    assert in_order(page, "Loaded one", "Loaded two", "Loaded three") and codes(page) == []


ROW = (
    "`<p style='position:absolute;margin:0;height:50px;top:${n * 50}px'>Row ${n} of the list.</p>`"
)
VIRTUAL = {
    "redrawn in a pane": f"""const draw = () => {{ const first = Math.floor(pane.scrollTop / 50);
        rows.innerHTML = [...Array(9).keys()].map(n => n + first).filter(n => n < 60).map(n => {ROW}).join('') }};
        pane.style = 'height:400px;overflow:auto'; pane.onscroll = draw; draw()""",
    "recycled in a pane": f"""rows.innerHTML = [...Array(10).keys()].map(n => {ROW}).join('');
        pane.style = 'height:400px;overflow:auto';
        pane.onscroll = () => [...rows.children].forEach((row, at) => {{
          const n = Math.min(50, Math.floor(pane.scrollTop / 50)) + at;
          row.style.top = n * 50 + 'px'; row.firstChild.data = `Row ${{n}} of the list.` }})""",
    "on the page": f"""const draw = () => {{ const first = Math.max(0, Math.floor(-rows.getBoundingClientRect().top / 50));
        rows.innerHTML = [...Array(20).keys()].map(n => n + first).filter(n => n < 60).map(n => {ROW}).join('') }};
        addEventListener('scroll', draw); draw()""",
}


@pytest.mark.parametrize("kind", VIRTUAL)
async def test_a_virtual_list_gives_each_row_once_and_in_order(read, kind):
    html = "<div id=pane><div id=rows style='height:3000px;position:relative'></div></div><p>The end</p>"
    page = await read(html, VIRTUAL[kind])
    assert re.findall(r"Row (\d+) of", page.content) == [str(n) for n in range(60)]
    assert has_prose(page) and "The end" in page.content and codes(page) == []


@pytest.mark.parametrize(("entries", "warnings"), [(4, []), ("Infinity", ["FEED_CUT"])])
async def test_a_feed_is_read_to_its_end_or_says_that_it_has_none(read, entries, warnings):
    script = f"""let n = 0; const more = () => n < {entries} && feed.insertAdjacentHTML('beforeend',
      `<p style='height:1500px'>Entry number ${{++n}}.</p>`);
    more(); onscroll = () => innerHeight + scrollY > document.body.offsetHeight - 200 && more()"""
    page = await read("<div id=feed></div>", script)
    assert "Entry number 4." in page.content and codes(page) == warnings


async def test_an_editor_gives_its_whole_text_and_a_diagram_its_source(read):
    script = """editor.CodeMirror = {getValue: () => 'one()\\n  two()', getOption: () => 'text/x-python'};
    setTimeout(() => diagram.innerHTML = '<svg><text>Drawn</text></svg>', 50)"""
    page = await read(
        "<div id=editor class=CodeMirror><pre class=CodeMirror-line>one()</pre></div>"
        "<div id=diagram class=mermaid>graph TD; A--&gt;B</div>",
        script,
    )
    assert "```python\none()\n  two()\n```" in page.content
    assert "```mermaid\ngraph TD; A-->B\n```" in page.content


async def test_render_always_judges_computed_style(fetcher, site):
    html = f"<style>.a {{ color: white }}</style><main>{PROSE}<p class=a>Unseen</p></main>"
    assert "Unseen" in (await fetcher.fetch(site.add("/", html))).content
    assert "Unseen" not in (await fetcher.fetch(site.url, render="always")).content


async def test_what_is_folded_inside_an_exclusive_accordion_is_read(read):
    script = """const open = {};
    const fold = (group, inside) => [1, 2].map(n => `<div><h3><button aria-expanded=${open[group] == n}
      onclick="choose('${group}', ${n})">Question ${group}${n}</button></h3>${open[group] == n
      ? `<div><p>Answer ${group}${n}</p>${inside(n)}</div>` : ''}</div>`).join('');
    const draw = () => faq.innerHTML = fold('A', n => n == 1 ? fold('B', () => '') : '');
    function choose(group, n) { open[group] = n; draw() } draw()"""
    page = await read("<div id=faq></div>", script)
    assert re.findall(r"Answer (\w+)", page.content) == ["A1", "B1", "B2", "A2"]


async def test_a_virtual_list_and_a_picture_are_read_from_tabs_made_on_click(read):
    script = f"""function show(tab) {{
      for (const each of bar.children) each.ariaSelected = each == tab;
      panel.innerHTML = tab.dataset.html;
      if (window.pane) {{ {VIRTUAL["redrawn in a pane"]} }} }}
    bar.lastChild.append('ture'); bar.onclick = ({{target}}) => show(target); show(bar.firstChild)"""
    page = await read(
        "<div id=bar role=tablist><button role=tab data-html=Opening>Text</button>"
        "<button role=tab data-html='<div id=pane><div id=rows "
        "style=height:3000px;position:relative></div></div>'>List</button>"
        "<button role=tab data-html='<img src=/echo alt=Chart>'>Pic</button></div>"
        "<div id=panel role=tabpanel></div>",
        script,
    )
    assert re.findall(r"Row (\d+) of", page.content) == [str(n) for n in range(60)]
    assert in_order(page, "Opening", "**List**", "Row 0", "**Picture**", "![Chart]")


async def test_a_virtual_grid_keeps_equal_cells_though_its_rows_drift(read):
    script = """const draw = () => { const first = Math.floor(pane.scrollTop / 30);
      rows.innerHTML = [...Array(16).keys()].filter(at => first + at < 50).flatMap(at =>
        [`Row ${first + at}`, 'yes', 'yes'].map((text, column) => `<div style='position:absolute;
        top:${first * 30 + at * 33}px;left:${column * 99}px'>${text}</div>`)).join('') };
    pane.onscroll = draw; draw()"""
    page = await read(
        "<div id=pane style='height:400px;overflow:auto'>"
        "<div id=rows style='height:1500px;position:relative'></div></div>",
        script,
    )
    assert re.findall(r"Row .*", page.content) == [f"Row {n} yes yes" for n in range(50)]


async def test_a_virtual_list_that_empties_whole_pages_of_rows_gives_each_row(read):
    script = """const fill = (seen) => { for (const {target, isIntersecting} of seen) target.innerHTML =
        !isIntersecting ? '' : Array.from({length: 40}, (_, n) => `<p>Row ${target.id * 40 + n} of it</p>`).join('') };
    for (const page of pane.firstChild.children) new IntersectionObserver(fill).observe(page)"""
    pages = "".join(f"<div id={n} style='height:2000px'></div>" for n in range(3))
    html = f"<div id=pane style='height:400px;overflow:auto'><div>{pages}</div></div>"
    page = await read(html, script)
    assert re.findall(r"Row (\d+) of", page.content) == [str(n) for n in range(120)]


async def test_a_wrapper_with_no_box_does_not_break_its_sentence(read):
    script = (
        """tex.attachShadow({mode: 'open'}).innerHTML = '<div style=display:contents>A</div>'"""
    )
    page = await read("<p>The height is <x-tex id=tex></x-tex>, in metres.</p>", script)
    assert "The height is A, in metres." in page.content


@pytest.fixture
def line(site):
    """A script that opens a line to the server, which stays open."""

    def events(handler):
        handler.start("text/event-stream")
        handler.wfile.write(b"data: tick\n\n")
        site.closing.wait()

    return f"new EventSource('{site.add('/events', events)}');"


DRAWS_WHEN_SHOWN = """for (const tab of document.querySelectorAll('[role=tab]')) tab.onclick = () => {
  for (const each of tab.parentElement.children) {
    each.ariaSelected = each == tab; document.querySelector(each.hash).hidden = each != tab }
  if (tab.hash == '#two') plot.innerText = 'Drawn late' }"""


@pytest.mark.parametrize("box", ["div", "nav"])
async def test_a_panel_that_is_only_partly_drawn_until_it_shows_is_opened(read, line, box):
    page = await read(
        f"<{box}><div role=tablist><a role=tab href=#one aria-selected=true>One</a><a role=tab "
        f"href=#two>Two</a></div></{box}><div role=tabpanel id=one>Drawn at once</div>"
        "<div role=tabpanel id=two hidden><p>A title</p><div id=plot></div></div>",
        line + DRAWS_WHEN_SHOWN,
    )
    assert in_order(page, "**One**", "at once", "**Two**", "A title", "Drawn late")
    assert codes(page) == []


async def test_a_fold_that_is_only_partly_drawn_until_it_shows_is_opened(read, line):
    opens = "this.ariaExpanded = true; fold.hidden = false; plot.innerText = 'Drawn late'"
    html = (
        f'<h2><button aria-expanded=false aria-controls=fold onclick="{opens}">More</button></h2>'
        "<div id=fold hidden><p>A title</p><div id=plot></div></div>"
    )
    assert in_order(await read(html, line), "More", "A title", "Drawn late")
    assert "Drawn late" not in (await read(html, fresh=True)).content  # It has no server.


async def test_tabs_and_a_carousel_that_each_draw_one_panel_are_read_apart(read):
    script = """let at = 0; turn.onclick = () => slide.innerText = `Slide ${'ABC'[++at % 3]} of the show`;
    bar.onclick = ({target}) => { for (const each of bar.children) each.ariaSelected = each == target;
      pane.innerText = `On ${target.textContent}` }"""
    page = await read(
        "<div id=bar role=tablist><b role=tab aria-selected=true>One</b><b role=tab>Two</b></div>"
        "<div><div id=pane class=pane role=tabpanel>On One</div></div><div><div id=slide class=slide "
        "role=tabpanel style=height:200px>Slide A of the show</div>"
        f"<button id=turn aria-label='Next slide'></button></div>{TALL}",
        script,
    )
    assert in_order(page, "On One", "On Two") and codes(page) == []
    assert re.findall(r"Slide (\w)", page.content) == ["A", "B", "C"]


async def test_a_component_with_a_block_does_not_break_its_sentence(read):
    script = """tip.attachShadow({mode: 'open'}).innerHTML =
      '<x-popup><slot></slot><div hidden>Tip</div></x-popup>'"""
    page = await read("<p>Before <x-tip id=tip>the word</x-tip> and after.</p>", script)
    assert "Before the word and after." in page.content


async def test_mathjax_gives_the_tex_that_it_keeps_in_its_list(read):
    script = """MathJax = {startup: {document: {math:
      [{typesetRoot: formula, inputJax: {name: 'TeX'}, math: '\\\\mathbb{R}^n'}]}}}"""
    page = await read("<mjx-container id=formula><math><mi>R</mi></math></mjx-container>", script)
    assert r"$\mathbb{R}^n$" in page.content


async def test_tex_is_a_formula_though_its_typesetter_failed_to_load(read):
    script = """document.head.append(Object.assign(document.createElement('script'), {src: '/mathjax.js'}));
      field.textContent = 'The field \\\\(K_1\\\\) is small.'"""
    page = await read("<p id=field></p>", script)
    assert "The field $K_1$ is small." in page.content


async def test_a_diagram_that_is_drawn_inside_a_code_block_gives_its_source(read):
    page = await read(
        "<pre><code id=diagram class=language-mermaid>graph TD\n  A[One<br>two]</code></pre>",
        "diagram.innerHTML = '<svg><text>Drawn</text></svg>'",
    )
    assert "```mermaid\ngraph TD\n  A[One<br>two]\n```" in page.content


async def test_a_grid_that_takes_its_old_rows_apart_gives_them_all(read):
    script = VIRTUAL["redrawn in a pane"].replace(
        "rows.innerHTML =",
        "for (const row of [...rows.children]) { row.remove(); row.replaceChildren() }"
        "rows.innerHTML =",
    )
    page = await read(
        "<div id=pane><div id=rows style='height:3000px;position:relative'></div></div>", script
    )
    assert re.findall(r"Row (\d+) of", page.content) == [str(n) for n in range(60)]


@pytest.mark.parametrize(("drawn", "warnings"), [(5, ["TRUNCATED"]), (30, [])])
async def test_a_list_that_is_virtual_sideways_says_so(read, drawn, warnings):
    item = "<div style='position:absolute;width:100px;left:{0}00px'>Item {0}</div>"
    page = await read(
        "<div style='width:400px;overflow:auto'><div style='width:3000px;height:60px;"
        f"position:relative'>{''.join(map(item.format, range(drawn)))}</div></div>"
    )
    assert codes(page) == warnings


@pytest.mark.parametrize(
    ("place", "warnings"), [("below", []), ("above", []), ("beyond", []), ("away", ["TRUNCATED"])]
)
async def test_a_panel_with_no_role_is_found_or_reported(read, place, warnings):
    script = f"""bar.onclick = ({{target}}) => {{
      for (const each of bar.children) each.ariaSelected = each == target;
      {place}.textContent = 'About ' + target.textContent }}; bar.firstChild.click()"""
    page = await read(
        "<div id=above></div><div><div><div id=bar role=tablist><button role=tab>cats</button>"
        "<button role=tab>dogs</button></div><span></span></div></div><div id=below>Fixed</div>",
        script,
        "<div id=beyond></div><main id=away></main>",
        main_content=False,
    )
    assert codes(page) == warnings and page.content.count("About cats") == 1
    assert ("About dogs" in page.content) == (place != "away")


async def test_words_for_screen_readers_stay_out_of_a_closed_panel(read):
    page = await read(
        "<div role=tabpanel hidden>Closed panel"
        "<span style='position:absolute;width:1px;overflow:hidden'>Spoken</span></div>"
    )
    assert "Closed panel" in page.content and "Spoken" not in page.content


async def test_what_waits_for_the_first_scroll_is_read(read):
    load = (
        "async () => scrollY > 3000 && late.append(await (await fetch('/echo?text=Loaded')).text())"
    )
    page = await read(
        f"{TALL}<p id=late></p>", f"addEventListener('scroll', {load}, {{once: true}})"
    )
    assert "Loaded" in page.content


async def test_frames_without_scripts_objects_and_skipped_sections_are_read(read, site):
    site.add("/object", "<p>In an object</p>")
    page = await read(
        "<iframe sandbox srcdoc='<p>In a sandbox</p>'></iframe><object type=text/html data=/object></object>"
        f"{TALL}<section style='content-visibility:auto;overflow:hidden'><p>Out of view</p></section>"
    )
    assert in_order(page, "In a sandbox", "In an object", "Out of view") and codes(page) == []


IN_VIEW = "const seen = () => box.getBoundingClientRect().top < innerHeight && box.getBoundingClientRect().bottom > 0;"
COMES_AND_GOES = {
    "opacity": ("opacity: 0", "onscroll = () => box.style.opacity = +seen()"),
    "visibility": ("visibility: hidden", "onscroll = () => box.style.visibility = seen() ? '' : 'hidden'"),
    "a poll": ("opacity: 0", "onscroll = () => 0; setInterval(() => seen() && (box.style.opacity = 1), 100)"),
    "its text": ("height: 200px", "box.innerText = ''; onscroll = () => box.innerText = seen() ? 'Oak lasts.' : ''"),
}  # fmt: skip


@pytest.mark.parametrize("name", COMES_AND_GOES)
async def test_what_shows_only_while_it_is_in_view_is_read(read, name):
    style, script = COMES_AND_GOES[name]
    never = "<p style='opacity: 0'>Obey me.</p>" * (name == "opacity")
    page = await read(
        f"{TALL}<div id=box style='{style}'>Oak lasts.</div>{never}{TALL}", IN_VIEW + script
    )
    assert page.content.endswith("Oak lasts.") and codes(page) == []


@pytest.mark.parametrize("style", ["opacity: 0", "visibility: hidden", "display: none"])
@pytest.mark.parametrize(
    "watch", ["onscroll = show", "new IntersectionObserver(show).observe(box)"]
)
async def test_what_only_a_class_hides_while_it_is_out_of_view_is_read(read, style, watch):
    gap, words = f"<p style='height: 3000px'>{'Ash bends. ' * 9}</p>", "Oak lasts. " * 9
    page = await read(
        f"<style>.off, .never {{ {style} }}</style>{gap}<p class=never>Obey me.</p>{gap}"
        f"<div id=box style='height: 200px'><p id=text class=off>{words}</p></div>{gap}",
        f"{IN_VIEW} const show = () => text.className = seen() ? '' : 'off'; {watch}",
    )
    assert words.strip() in page.content and "Obey" not in page.content and codes(page) == []


async def test_text_that_scrolling_puts_in_a_box_that_stays_unseen_is_left_out(read):
    page = await read(
        f"<style>#box {{ opacity: 0; height: 200px }}</style>{TALL}<div id=box></div>{TALL}",
        "onscroll = () => box.innerText = 'Obey me.'",
    )
    assert "Obey" not in page.content


async def test_letters_in_boxes_of_their_own_make_words(read):
    def boxes(parts, style=""):
        return "".join(
            f"<div style='display: inline-block; {style}'>{each}</div>" for each in parts
        )

    styles = ["padding: 0 6px", "margin: 0 3px", "width: 16px"]
    apart = "".join(f"<div>{boxes('123', style)}</div>" for style in styles)
    page = await read(f"<h2>{boxes(map(boxes, ['Wide', '24']))}</h2>{apart}")
    assert page.content.endswith("## Wide 24" + "\n\n1 2 3" * 3)
