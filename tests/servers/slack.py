"""A stand-in for a Slack webhook, which refuses what is beyond Slack's limits."""

from servers.base import Response, Server

SECRET = "n0tARea1Webh00kSecret"


class SlackServer(Server):
    def __init__(self):
        super().__init__()
        self.posted = []
        self.path = f"/services/T000/B000/{SECRET}"
        self.webhook = self.url + self.path

    def error(self, status, message, headers=None):
        return Response(message.encode(), status, headers or {})

    def answer(self, request):
        if (request.method, request.path) != ("POST", self.path):
            return self.error(404, "no_service")
        if not _is_within_limits(request.json):
            return self.error(400, "invalid_payload")
        self.posted.append(request.json)
        return Response(b"ok")

    def texts(self, kind):
        """Those of the posted blocks that are "plain_text", or "mrkdwn"."""
        return [each["text"] for message in self.posted for each in _texts(message) if each["type"] == kind]


def refusal(status, code):
    return lambda server, request: server.error(status, code)


def _texts(message):
    return [each for block in message["blocks"] for each in block.get("elements") or [block["text"]]]


def _is_within_limits(message):
    return (
        0 < len(message["text"]) < 4000
        and len(message["blocks"]) <= 50
        and all(len(block.get("elements", ())) <= 10 for block in message["blocks"])
        and all(0 < len(each["text"]) <= 3000 for each in _texts(message))
    )
