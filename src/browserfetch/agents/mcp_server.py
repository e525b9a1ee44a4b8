"""The tools as an MCP server. It keeps nothing for a client, so any transport will do."""

from collections.abc import Collection
from itertools import count
from typing import Any

import anyio
from mcp import types
from mcp.server import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from browserfetch import __version__
from browserfetch.agents.specs import MAX_TIMEOUT
from browserfetch.agents.tools import Tools
from browserfetch.agents.toolset import definitions_of
from browserfetch.client.calls import Calls

# Clients cut a larger result, or set it aside. Dense text needs a token for every two bytes.
RESULT_BYTES = 48_000  # Claude Code takes 25,000 tokens.
_RESULT_BYTES_BY_CLIENT = {
    "visual studio code": 7_500,  # About 8 kB.
    "codex": 20_000,  # 10,000 tokens.
    "gemini-cli": 39_000,  # 40,000 characters.
}
PROGRESS_SECONDS = 2

Context = ServerRequestContext[Any]

_PROMPT = types.Prompt(
    name="fetch",
    description="Put a web page into the conversation, as Markdown.",
    arguments=[types.PromptArgument(name="url", description="The page to read.", required=True)],
)


def build_server(
    fetcher: Calls,
    *,
    robots: bool = True,
    allow_options: Collection[str] = (),
    max_timeout: float = MAX_TIMEOUT,
) -> Server[Any]:
    """The caller closes `fetcher`. `allow_options` may name headers, cookies and actions.

    Given a Session, every call shares its logins, so that server must have only one client.
    """
    tools = Tools(
        fetcher,
        robots=robots,
        allow_options=allow_options,
        alias="ModelContextProtocol",
        max_timeout=max_timeout,
    )
    hints = {"annotations": {"readOnlyHint": "actions" not in allow_options, "openWorldHint": True}}
    listed = {"tools": [each | hints for each in definitions_of("mcp", tools.specs.values())]}
    set_size = fetcher.settings.mcp_result_bytes

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate(listed)

    async def list_prompts(*_: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[_PROMPT])

    async def call_tool(
        context: Context, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if call.name not in tools.specs:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {call.name[:100]}")
        await context.session.report_progress(0, message="Started")
        async with anyio.create_task_group() as group:
            group.start_soon(_report_seconds, context)
            size = set_size or _size_for(context)
            reply = await tools.call(call.name, call.arguments or {}, size=size)
            group.cancel_scope.cancel()
        result = {"content": reply.blocks("mcp"), "isError": reply.is_error}
        return types.CallToolResult.model_validate(result)

    async def get_prompt(_: Context, asked: types.GetPromptRequestParams) -> types.GetPromptResult:
        if asked.name != _PROMPT.name:
            raise MCPError(types.INVALID_PARAMS, f"Unknown prompt: {asked.name[:100]}")
        if not (url := (asked.arguments or {}).get("url")):
            raise MCPError(types.INVALID_PARAMS, "The fetch prompt needs a url.")
        size = set_size or RESULT_BYTES
        reply = await tools.call("fetch", {"url": url, "max_length": size}, by_user=True, size=size)
        messages = [{"role": "user", "content": each} for each in reply.blocks("mcp")]
        return types.GetPromptResult.model_validate({"messages": messages})

    return Server(
        "browserfetch",
        version=__version__,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )


def _size_for(context: Context) -> int:
    """Over stateless HTTP, a client of an older protocol names itself only in its User-Agent."""
    params, headers = context.session.client_params, getattr(context.request, "headers", {})
    name = (params.client_info.name if params else headers.get("user-agent", "")).lower()
    known = (size for client, size in _RESULT_BYTES_BY_CLIENT.items() if client in name)
    return next(known, RESULT_BYTES)


async def _report_seconds(context: Context) -> None:
    """Clients show this, and some wait longer for a call that reports."""
    for seconds in count(PROGRESS_SECONDS, PROGRESS_SECONDS):
        await anyio.sleep(PROGRESS_SECONDS)
        await context.session.report_progress(seconds, message=f"Loading for {seconds} s")
