"""A forum's thread keeps its posts, with who wrote each and when."""

from browserfetch.readers.html.read import read_html

SAID = [f"Reply {n}: mine gave no fruit until its {n + 3}th year, so wait." for n in range(4)]
SIGN_IN = "<div><h2>Join in</h2><p>You need an account to reply to this.</p></div>"


def post(number, text, figures="<dl><dt>Posts<dd>312</dl>"):
    return (
        f"<article class=post><div class=user><a href=/u/{number}>Member {number}</a>{figures}</div>"
        f"<div><time>May {number + 1}</time>{text}<div><span>Report this</span></div></div></article>"
    )


POSTS = "".join(post(n, f"<p>{line}</p>") for n, line in enumerate(SAID))


def read(html):
    return read_html(f"<main><h1>Few apples</h1>{html}</main>", "https://example.com/")


def test_names_times_and_posts_stay_and_the_rest_is_accounted_for():
    document = read(f"<div>{POSTS}</div>{SIGN_IN}")
    expected = ["# Few apples"]
    for n, line in enumerate(SAID):
        expected += [f"[Member {n}](https://example.com/u/{n})", f"May {n + 1}", line]
    assert document.content.split("\n\n") == expected
    assert {each.reason for each in document.omitted} == {"profile", "controls", "navigation"}


def test_the_last_post_stays_though_a_guest_wrote_it():
    guest = "<article class=post><p>A guest says that it is the soil.</p></article>"
    assert read(f"<div>{POSTS}{guest}</div>").content.endswith("it is the soil.")


def test_a_post_that_is_shown_again_above_its_answer_is_read_once():
    long = f"<p>{'The tree stands in wet clay, behind a north wall. ' * 8}</p>"
    html = post(7, long) + POSTS + post(8, f"<div>{long}</div><p>Drain it, and it will bear.</p>")
    content = read(html).content
    assert content.count("wet clay") == 8 and "Drain it" in content


def test_a_list_of_people_keeps_their_figures():
    people = "".join(
        f"<div><div class=profile><h2>Person {n}</h2><ul><li>Room 1{n}</ul></div><p>{line}</p></div>"
        for n, line in enumerate(SAID)
    )
    assert "Room 13" in read(people).content
