"""The MCP SDK's real client, for tests that are not asynchronous."""

import os
import sys
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters


class Assistant:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def __call__(self, tool, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    def refused(self, tool, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        assert result.is_error, result.structured_content
        return result.content[0].text

    def tools(self):
        return self.portal.call(self.client.list_tools).tools


def over_stdio():
    return StdioServerParameters(command=sys.executable, args=["-m", "citewell", "mcp"], env=dict(os.environ))


def in_process(app, *shared, cancel):
    from citewell.mcp.server import build
    from citewell.mcp.shared_files import SharedFiles
    from citewell.mcp.tools import Tools

    tools = Tools(app, SharedFiles(shared), cancel)
    return build(tools), tools.runs


@contextmanager
def connected(server):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield Assistant(portal, client)
