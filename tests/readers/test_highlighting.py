"""A listing reads the same with its colours as without."""

from browserfetch.readers.html.read import read_html


def token(text, style="--shiki-light:#D73A49;--shiki-dark:#F97583;"):
    return f'<span style="{style}">{text}</span>'


LINE = token("a ") + token("&") + token("lt;", "color:#24292E") + token(" b &amp; c")
HTML = f'<p>Run this.</p><pre class="shiki"><code><span class="line">{LINE}</span></code></pre>'


def test_tokens_join_without_making_a_character_reference():
    assert read_html(HTML, "").content == "Run this.\n\n```\na &lt; b & c\n```"


def test_a_hidden_token_stays_hidden():
    html = HTML.replace(LINE, LINE + token("secret", "color:#fff;display:none"))
    assert "secret" not in read_html(html, "").content


def test_a_selector_and_html_still_see_the_tokens():
    assert read_html(HTML, "", selector="span[style^=color]").content == "lt;"
    assert "--shiki-light" in read_html(HTML, "", format="html").content


def test_coloured_spans_that_a_sheet_sets_on_lines_keep_them():
    lines = token("up", "color:#080") + token("down", "color:#800")
    html = f"<style>pre span{{display:block}}</style><p>The log says this.</p><pre>{lines}</pre>"
    assert read_html(html, "").content.endswith("```\nup\ndown\n```")
