"""Runs a model's call of `search` or `map`, and words the result."""

from browserfetch.agents import replies
from browserfetch.agents.replies import Call, Reply
from browserfetch.agents.specs import DEFAULT_LINKS, MapArguments, SearchArguments
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.urls import Url


async def search(pipeline: Pipeline, url: Url, options: SearchArguments, text_bytes: int) -> Reply:
    from browserfetch.searching import search as searching

    # No character takes more than four bytes.
    options = options.model_copy(update={"max_length": min(options.max_length, text_bytes // 4)})
    found = await searching.search(pipeline, url, options.query, options)
    status, _, passages = found.content.partition("\n\n")
    body = [replies.answer_text(found.answer), passages] if found.answer else [passages]
    after = ["To read on, fetch a passage's URL."] if found.passages else []
    if not options.keywords:
        after.append("If the answer is not here, ask again with keywords.")
    return Reply(["\n".join([replies.framed_site(status[1:-1], found.warnings, *body), *after])])


async def site_map(
    pipeline: Pipeline, call: Call, url: Url, options: MapArguments, text_bytes: int
) -> Reply:
    from browserfetch.searching import mapping

    most = options.max_links or DEFAULT_LINKS
    one_more = options.model_copy(update={"max_links": most + 1})
    links = await mapping.site_map(pipeline, url, options.query, one_more)
    lines = []
    for link in links[:most]:
        line = f"{link.url} {replies.line(link.text, 80)}"
        if (text_bytes := text_bytes - len(line.encode(errors="replace")) - 1) < 0:
            break
        lines.append(line)
    order = ", best match first" if options.query else ""
    status = f"{len(lines):,} pages that the site lists or links to{order}."
    after = []
    if len(lines) < len(links):
        larger = "" if len(lines) < most else f", or: {call.changed(max_links=most * 4)}"
        after = [f"There are more. Pass a query or a deeper url{larger}"]
    return Reply(["\n".join([replies.framed_site(status, [], "\n".join(lines)), *after])])
