"""What a person reads in an application is text, and only its frame is left out."""

import pytest

from browserfetch.readers.html.read import read_html
from browserfetch.readers.html.shell import survey

URL = "https://example.com/"
PROSE = "<p>Each job waits in its queue until a worker is free to take it.</p>" * 8
SCRIPT = "<script src=app.js></script>"
PUBLISHED = "<link rel=canonical href=/>"
FRAME = (
    "<header><a href=/>Home</a> <button>Account</button></header>"
    "<nav><a href=/a>Elsewhere</a></nav>{}<footer>Version 3</footer>"
)
FILES = "".join(f"<div><a href=/f/{n}>file{n}.py</a> 2 days ago</div>" for n in range(5))
CHAT = "<div><p>Shall I book the early boat?</p><div><button>Up</button><button>Down</button></div></div>"


def text(html, **options):
    return read_html(html, URL, format="text", **options).content


def test_an_application_loses_only_its_frame():
    comments = "".join(f"<div><header>{n} wrote</header><p>Fine.</p></div>" for n in ("Ida", "Bo"))
    page = FRAME.format(
        f"<div class=sidebar>Depth 4 m</div><main><div>{FILES}</div><h1>Lantern</h1>{comments}"
        f"{CHAT}<div role=textbox contenteditable></div></main>"
        "<button aria-controls=d>Delete</button><div id=d class=modal hidden>Are you sure?</div>"
        "<div role=dialog>We use cookies. <button>Accept</button></div>"
    )
    content = text(page)
    kept = ["Depth 4 m", "file0.py", "file4.py", "Ida wrote", "Bo wrote", "the early boat?"]
    assert [each for each in kept if each not in content] == []
    gone = ["Home", "Elsewhere", "Version 3", "Are you sure", "cookies"]
    assert [each for each in gone if each in content] == []
    assert "file0.py" not in text(PUBLISHED + page)


def test_a_page_that_is_mostly_a_chat_is_an_application_whatever_its_head_says():
    page = f"{PUBLISHED}<main><h1>Help</h1><div role=log>{PROSE}{CHAT}</div></main>"
    assert "the early boat?" in text(page)
    assert "the early boat?" not in text(page.replace("role=log", ""))


def test_a_conversation_in_the_flow_makes_an_application_and_one_that_floats_does_not():
    log = f"<div role=log><p>When can we cross to the island?</p>{CHAT}</div>"
    page = f"{PUBLISHED}<main><h1>Help</h1>{PROSE}{{}}</main>"
    assert "the early boat?" in text(page.format(log))
    assert "the early boat?" not in text(page.format(f"<div style=position:fixed>{log}</div>"))


def test_a_field_that_holds_text_is_no_request_to_sign_up():
    box = "<div><label>Answer <textarea>At noon</textarea></label><button>Copy</button></div>"
    assert "At noon" in text(f"{PUBLISHED}<main><h1>Help</h1>{PROSE}{box}</main>")


def test_the_header_of_a_view_stays_if_it_has_facts():
    facts = "".join(f"<span>{each}</span> " for each in ("Failed", "08:53", "12 s", "3 tasks"))
    page = f"<header>{facts}</header><div role=log>{PROSE}</div>"
    assert "Failed 08:53 12 s 3 tasks" in text(page)
    assert "Failed" not in text(page.replace("<header>", "<header role=banner>"))


def test_the_name_of_an_icon_is_no_part_of_a_tabs_label():
    tabs = "".join(
        f"<b role=tab aria-controls={n}><i class=material-icons>edit</i>Step {n}</b>" for n in "ab"
    )
    panels = "<div id=a role=tabpanel>Pack.</div><div id=b role=tabpanel hidden>Sail.</div>"
    content = text(f"{PROSE}<div role=tablist>{tabs}</div>{panels}")
    assert content.endswith("Step a\n\nPack.\n\nStep b\n\nSail.")


def test_lines_that_nest_are_one_listing():
    def node(line, inner="", end=""):
        return f"<div><div class=line>{line}</div>{inner}{end and f'<div class=line>{end}</div>'}</div>"

    tree = node("{", node('"berths": [', node("4"), "]"), "}")
    page = read_html(f"{PROSE}<div data-bf=mono>{tree}</div>", URL, rendered=True)
    assert page.content.endswith('```\n{\n  "berths": [\n    4\n  ]\n}\n```')


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("<label for=b>Berth</label><input id=b value='North quay'>", "Berth: North quay"),
        ("<label>Berth: <input value=North></label>", "Berth: North"),
        ("<label>Keep <input value=7> days</label>", "Keep 7 days"),
        ("<input aria-label=Berth value=North>", "Berth: North"),
        ("<div>Berth</div><div><input aria-label=Berth value=North></div>", "Berth\n\nNorth"),
        ("<div id=l>Berth</div><input aria-labelledby=l value=North>", "Berth\n\nNorth"),
        ("<label>Unit <select><option>kg<option selected>t</select></label>", "Unit: t"),
        ("<select aria-label=Days multiple><option selected>Mo<option>Tu<option selected>We</select>", "Days: Mo; We"),
        ("<label>Query <textarea>select 1\n  from t</textarea></label>", "Query\n\nselect 1\n  from t"),
        ("<label><input type=checkbox checked> Notify me</label>", "Notify me (checked)"),
        ("<label><input type=checkbox class=sr-only> Notify me</label>", "Notify me (not checked)"),
        ("<label><input type=radio>Sea</label><label><input type=radio checked>Air</label>", "Sea Air (selected)"),
        ("<div role=switch aria-checked=true aria-label=Pump></div>", "Pump: checked"),
        ("<div role=slider aria-valuenow=40 aria-label=Heat></div>", "Heat: 40"),
        ("<label>Upload <progress value=3 max=8>old</progress></label>", "Upload: 3 of 8"),
        ("<label>Key <input type=PASSWORD value=hunter2></label>", "Key"),
        ("<label>Key <input autocomplete=current-password value=hunter2></label>", "Key"),
        ("<label>Key <input autocomplete='current-password webauthn' value=hunter2></label>", "Key"),
        ("<label>Key <input autocomplete=cc-number value=4111></label>", "Key"),
        ("<label>Key <input autocomplete=one-time-code value=4111></label>", "Key"),
        ("<label>Key <input name=user[password] value=hunter2></label>", "Key"),
        ("<label>Key <input style='-webkit-text-security:disc' value=hunter2></label>", "Key"),
        ("<label>Key <textarea autocomplete=new-password>hunter2</textarea></label>", "Key"),
        ("<label>Card number <input value=4111></label>", "Card number"),
        ("<div>Password:</div><div><input value=hunter2></div>", "Password:"),
        ("<input placeholder=Password value=hunter2>", ""),
        ("<input value=hunter2><button aria-label='Hide password'></button>", ""),
        ("<label>Pay <input value='4111 1111 1111 1111'></label>", "Pay"),
        ("<label>Parcel <input value=4111111111111112></label>", "Parcel: 4111111111111112"),
        ("<textarea>-----BEGIN OPENSSH PRIVATE KEY-----\nb3Bl</textarea>", ""),
        ("<p>Lost your password?</p><input value=ida@a.test>", "Lost your password?\n\nida@a.test"),
        ("<div>Pump</div><div><button role=switch aria-checked=true></button></div>", "Pump\n\nchecked"),
        ("<div role=switch aria-checked=true><label><input type=checkbox checked>Pump</label></div>", "Pump (checked)"),
        ("<label>Password length <input name=password_length value=12></label>", "Password length: 12"),
        ("<input type=hidden value=token><input hidden value=token>", ""),
    ],
)  # fmt: skip
def test_a_field_is_read_under_its_label(field, expected):
    assert text(f"<div role=application><form>{field}</form></div>") == expected


def test_fields_in_a_table_are_its_cells():
    table = (
        "<table><tr><th>Item<th>Count<tr><td>Rope<td><input aria-label='Count 1' value=12></table>"
    )
    assert "| Rope | 12 |" in read_html(table, URL).content


HEAD = "<div><table><thead><tr><th>Item<th>Count</table></div>"


@pytest.mark.parametrize(
    "html",
    [
        f"{HEAD}<div><div><table><tr><td>Rope<td>12</table></div></div>",
        f"{HEAD}<div><div style=display:flex><div>Rope</div><div>12</div></div></div>",
        "<div role=table><p role=row><a role=cell>Rope</a><a role=cell>12</a></p>"
        "<p role=row><a role=columnheader>Item</a><a role=columnheader>Count</a></p></div>",
        "<table role=grid><tr role=none><th role=none><table role=none><tr role=row><th>Item<th>Count</table>"
        "<tr role=none><td role=none><table role=none><tr role=row><td>Rope<td>12</table></table>",
    ],
)  # fmt: skip
def test_a_header_that_stands_apart_heads_its_rows(html):
    assert read_html(html, URL).content == "| Item | Count |\n| --- | --- |\n| Rope | 12 |"


def test_a_header_does_not_take_the_rows_of_another_table():
    for other in (
        "<tr><th>Port<th>Range<tr><td>Dover<td>3",
        "<tr><td>a<td>b<td>c<tr><td>d<td>e<td>f",
    ):
        assert read_html(f"{HEAD}<table>{other}</table>", URL).content.count("| --- |\n") == 2


@pytest.mark.parametrize(
    ("head", "below"),
    [
        (HEAD, "<div><p style=display:flex><b>a</b><b>1</b></p><p>Note</p><h2>Next</h2></div>"),
        (HEAD, "<div><p style=display:flex><b>a</b> or <b>1</b></p></div>"),
        (HEAD, "<table><thead><tr><td>Port<td>Range</thead><tr><td>Dover<td>3</table>"),
        (HEAD, "<table><tr><td><h2>Side</h2><td><p>Text</table>"),
        (HEAD, "<table><tr><td>One<tr><td>Two</table>"),
        ("<table><tr><th>Name<th>Ada<tr><th>Born<th>1815</table>", "<table><tr><td>a<td>1</table>"),
    ],
)
def test_a_header_takes_nothing_but_rows_that_lack_one(head, below):
    apart = [read_html(html, URL, main_content=False).content for html in (head, below)]
    assert read_html(head + below, URL, main_content=False).content == "\n\n".join(apart)


def test_a_header_takes_every_group_of_its_rows():
    rows = "<table><tbody><tr><td>a<td>1<tbody><tr><td>b<td>2<tfoot><tr><td>All<td>3</table>"
    assert read_html(HEAD + rows, URL).content.endswith("| a | 1 |\n| b | 2 |\n| All | 3 |")


def test_a_snapshot_as_html_has_no_secret():
    html = (
        "<label>Password <input value=hunter2></label><input value='4111 1111 1111 1111'>"
        "<textarea>-----BEGIN PRIVATE KEY hunter2</textarea><label>Berth <input value=North></label>"
    )
    content = read_html(html, URL, format="html", rendered=True).content
    assert "North" in content and "hunter2" not in content and "4111" not in content


def test_a_labelled_choice_in_a_publication_is_text_unless_it_sorts():
    menus = "".join(
        f"<div><label for={name}>{name}</label><select id={name}><option>{chosen}</select></div>"
        for name, chosen in (("Species", "Frogs"), ("Sort", "Newest"))
    )
    items = "<ul><div role=button>North shed</div></ul>"
    content = text(f"{PUBLISHED}<main><h1>Pond</h1>{PROSE}{menus}{items}</main>")
    assert content.endswith("take it.\n\nSpecies: Frogs\n\n- North shed")


def test_a_column_that_only_selects_rows_is_no_data():
    box = "<input type=checkbox>"
    table = f"<table><tr><th>{box}<th>User<th>Role<tr><td>{box}<td>Ida<td>Cook</table>"
    assert read_html(table, URL).content == "| User | Role |\n| --- | --- |\n| Ida | Cook |"
    assert "| [ ] | Ida |" in read_html(table.replace(f"<th>{box}", "<th>Done"), URL).content


def test_posts_in_forms_are_no_controls():
    posts = "".join(
        f"<form><input type=hidden name=id><p>Post {n} is about the tide.</p><button>Vote</button></form>"
        for n in range(6)
    )
    content = text(f"{PUBLISHED}<main><h1>Tides</h1>{posts}</main>")
    assert content.count("is about the tide") == 6 and "Vote" not in content


MATH = "<g data-mml-node=math><g data-mml-node=msup><g data-mml-node=mi><path data-c=72 /></g><g data-mml-node=mn><use data-c=32 /></g></g></g>"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<p>Load <svg width=30 height=30><text>72%</text></svg></p>", "Load 72%"),
        ("<svg><text><tspan x=0>Long</tspan><tspan x=0>Acre</tspan></text><text>9</text></svg>", "Long Acre; 9"),
        ("<svg><switch><foreignObject>Pump house</foreignObject><text>Pump h...</text></switch></svg>", "Pump house"),
        ("<svg><foreignObject><ul><li>Oak<li>Ash</ul></foreignObject></svg>", "- Oak\n- Ash"),
        ("<canvas><table><tr><th>Crate<th>kg<tr><td>A<td>9</table></canvas>", "| Crate | kg |\n| --- | --- |\n| A | 9 |"),
        (f"<p>So <svg>{MATH}</svg> holds.</p>", "So $r^{2}$ holds."),
        (f"<div data-tex='\\rho^2'><svg>{MATH}</svg></div>", "$$\n\\rho^2\n$$"),
        ("<p>So <math><mfrac linethickness=0pt><mn>5</mn><mn>2</mn></mfrac></math>", r"So $\begin{matrix}5 \\ 2\end{matrix}$"),
        ("<style>.g{font-family:'Site Icons'}</style><p><i class=g>arrow_back</i> Return</p>", "Return"),
        ("<p><span class=site-symbols-round>home</span> Return</p>", "Return"),
        ("<p><i aria-hidden=true><span>arrow_back</span></i> Return</p>", "Return"),
        ("<p><i>\ue5ca</i> Done <i aria-hidden=true>12</i></p>", "Done *12*"),
        (
            "<svg width=900 height=600><foreignObject><h2>Code</h2><x-pre style='white-space:pre;font-family:monospace;display:block'>"
            "<svg><foreignObject><code>if a:\n  b()</code></foreignObject></svg></x-pre></foreignObject></svg>",
            "## Code\n\n```\nif a:\n  b()\n```",
        ),
        ("<p class=social-icons>Follow us</p>", "Follow us"),
        ("<style>b,span{float:left}</style><p><span>“T</span>wenty came.</p>", "“Twenty came."),
        ("<div><a href=/w></a><h3>Walls</h3><p>Rebuilt.</p></div>", f"### [Walls]({URL}w)\n\nRebuilt."),
        ("<p>Ask <a href='/cdn-cgi/l/email-protection#01604163'><span data-cfemail=02634260>[email protected]</span></a></p>", "Ask [a@b](mailto:a@b)"),
        ("<p><span data-cfemail=zz>Masked</span></p>", "Masked"),
    ],
)  # fmt: skip
def test_what_is_drawn_is_read(markup, expected):
    content = read_html(markup, URL, main_content=False).content
    assert (
        "\n".join(each for each in content.split("\n") if "[Figure" not in each).strip() == expected
    )


SLIDES = [
    "Wind is the first enemy.",
    "Strap each hive down.",
    "Ask the neighbours first.",
    "Thanks.",
]


@pytest.mark.parametrize(
    "box",
    [
        "<section {}>{}</section>",
        "<div class='step' {}>{}</div>",
        "<div data-page=1 {}>{}</div>",
        "<x-slide {}>{}</x-slide>",
        "<fieldset {}>{}</fieldset>",
    ],
)
def test_every_slide_is_read_in_order(box):
    late = "<p style=visibility:hidden>And water.</p><aside hidden>Speak up.</aside>"
    slides = "".join(
        box.format("hidden" * (n != 1), f"<p>{s}</p>{late * (not n)}") for n, s in enumerate(SLIDES)
    )
    page = f"<nav>{'<a href=/a>Another talk</a>' * 2}</nav><main>{slides}</main>"
    assert text(SCRIPT + page).split("\n\n") == [SLIDES[0], "And water.", *SLIDES[1:]]
    assert text(page) == SLIDES[1]  # With no script, nothing could show the others.


@pytest.mark.parametrize(("position", "is_read"), [("static", True), ("fixed", False)])
def test_a_toolbars_popups_are_no_tab_panels(position, is_read):
    bar = "<button data-app=a></button><button data-app=b></button>"
    box = f"<x-pane data-app={{}} hidden><div style='position: {position}'>Logs every event.</div></x-pane>"
    page = f"<p>{SLIDES[0]}</p><div>{bar}{box.format('a')}{box.format('b')}</div>"
    assert ("Logs every event." in text(SCRIPT + page)) == is_read


def test_hidden_boxes_beside_a_text_are_no_slides():
    hidden = f"<section hidden>Secret{PROSE}</section>" * 3
    assert "Secret" not in text(f"{SCRIPT}<main>{f'<section>{PROSE}</section>' * 2}{hidden}</main>")
    assert "Secret" not in text(f"{SCRIPT}<main>{PROSE * 4}<section>Shown</section>{hidden}</main>")


def test_a_scripted_page_that_shows_next_to_nothing_needs_the_browser():
    errors = "".join(
        f"<div class=modal><p>Error {n}: the server could not be reached.</p></div>"
        for n in range(9)
    )
    page = f"<style>.modal{{display:none}}</style><h1>Harbour board</h1><div></div>{errors}"
    assert not survey(page + SCRIPT, URL).shell
    assert "NOT_RENDERED" in [each.code for each in read_html(page + SCRIPT, URL).warnings]
    assert "NOT_RENDERED" not in [each.code for each in read_html(page, URL).warnings]


def test_a_notice_about_scripts_is_not_the_page():
    notice = (
        "This board works only with JavaScript. Turn it on in your settings, and load it again. "
        * 4
    )
    assert text(f"<div id=app></div><noscript>{notice}</noscript>") == ""


@pytest.mark.parametrize(
    "frame", ["<embed src=/a.pdf>", "<object data=/a type=application/pdf></object>"]
)
def test_a_page_around_a_pdf_is_a_shell(frame):
    assert survey(f"<h1>Timetable</h1>{frame}", URL).shell
    assert not survey(f"<h1>Timetable</h1>{PROSE * 4}{frame}", URL).gap
