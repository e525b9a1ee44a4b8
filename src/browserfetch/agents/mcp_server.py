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
    handlers = _Handlers(
        tools, read_only="actions" not in allow_options, size=fetcher.settings.mcp_result_bytes
    )
    return Server(
        "browserfetch",
        version=__version__,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_prompts=handlers.list_prompts,
        on_get_prompt=handlers.get_prompt,
    )


class _Handlers:
    def __init__(self, tools: Tools, *, read_only: bool, size: int | None) -> None:
        self._tools, self._size = tools, size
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
            size = self._size or _size_for(context)
            reply = await self._tools.call(params.name, params.arguments or {}, size=size)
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
        arguments = {"url": url, "max_length": (size := self._size or RESULT_BYTES)}
        reply = await self._tools.call("fetch", arguments, by_user=True, size=size)
        messages = [{"role": "user", "content": each} for each in providers.blocks("mcp", reply)]
        return types.GetPromptResult.model_validate({"messages": messages})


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
