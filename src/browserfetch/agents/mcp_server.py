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
from browserfetch.agents import providers
from browserfetch.agents.specs import MAX_TIMEOUT
from browserfetch.agents.tools import Tools
from browserfetch.client.calls import Calls

# Claude Code takes 25,000 tokens in a result, and dense text needs one for every two bytes.
MAX_MCP_TEXT_BYTES = 45_000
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
        text_bytes=MAX_MCP_TEXT_BYTES,
        max_timeout=max_timeout,
    )
    handlers = _Handlers(tools, read_only="actions" not in allow_options)
    return Server(
        "browserfetch",
        version=__version__,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_prompts=handlers.list_prompts,
        on_get_prompt=handlers.get_prompt,
    )


class _Handlers:
    def __init__(self, tools: Tools, *, read_only: bool) -> None:
        self._tools = tools
        hints = {"annotations": {"readOnlyHint": read_only, "openWorldHint": True}}
        self._listed = [
            types.Tool.model_validate(each | hints)
            for each in providers.definitions("mcp", list(tools.specs.values()))
        ]

    async def list_tools(self, *_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=self._listed)

    async def list_prompts(self, *_: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[_PROMPT])

    async def call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name not in self._tools.specs:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {params.name[:100]}")
        await context.session.report_progress(0, message="Started")
        async with anyio.create_task_group() as group:
            group.start_soon(_report_seconds, context)
            reply = await self._tools.call(params.name, params.arguments or {})
            group.cancel_scope.cancel()
        content = providers.blocks("mcp", reply)
        return types.CallToolResult.model_validate({"content": content, "isError": reply.is_error})

    async def get_prompt(
        self, _: Context, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        if params.name != _PROMPT.name:
            raise MCPError(types.INVALID_PARAMS, f"Unknown prompt: {params.name[:100]}")
        if not (url := (params.arguments or {}).get("url")):
            raise MCPError(types.INVALID_PARAMS, "The fetch prompt needs a url.")
        arguments = {"url": url, "max_length": MAX_MCP_TEXT_BYTES}
        reply = await self._tools.call("fetch", arguments, by_user=True)
        messages = [{"role": "user", "content": each} for each in providers.blocks("mcp", reply)]
        return types.GetPromptResult.model_validate({"messages": messages})


async def _report_seconds(context: Context) -> None:
    """Clients show this, and some wait longer for a call that reports."""
    for seconds in count(PROGRESS_SECONDS, PROGRESS_SECONDS):
        await anyio.sleep(PROGRESS_SECONDS)
        await context.session.report_progress(seconds, message=f"Loading for {seconds} s")
