"""HTML for a notebook's output, in which nothing of a page runs and nothing is loaded."""

import base64
import html


def text_html(text: str, *, markdown: bool) -> str:
    """A page's own tags stay text, and an image is only a link to it."""
    from markdown_it import MarkdownIt

    if markdown:
        body = MarkdownIt("js-default").disable("image").render(text)
    else:
        body = f'<pre style="white-space:pre-wrap">{html.escape(text)}</pre>'
    # MathJax would run the page's TeX, which can load extensions and write links.
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def image_html(data: bytes, media_type: str) -> str:
    source = f"data:{html.escape(media_type)};base64,{base64.b64encode(data).decode()}"
    return f'<img src="{source}" style="display:block;max-width:100%;margin:8px 0">'
