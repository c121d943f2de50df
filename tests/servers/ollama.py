"""A stand-in for Ollama's own API."""

import json

from servers.base import COMMON_FAULTS, Response, json_response
from servers.chat import THOUGHT, WriterServer, count_tokens, pieces, replying

_DEFAULT_CONTEXT = 4096


class OllamaServer(WriterServer):
    """Settings take `url` as it is. `window` is the model's own; a request may ask for less."""

    def __init__(self):
        super().__init__()
        self.always_truncates = False  # as the versions before `truncate` did

    def error(self, status, message, headers=None):
        return json_response({"error": message}, status, headers)

    def answer(self, request):
        if self.refuses_key(request):
            return self.error(401, f"unauthorized: {request.headers.get('Authorization')}")
        match request.method, request.path:
            case "GET", "/api/tags":
                return json_response({"models": [{"name": name, "model": name} for name in self.models]})
            case "POST", "/api/show" | "/api/chat" if request.json["model"] not in self.models:
                return self.error(404, f"model '{request.json['model']}' not found")
            case "POST", "/api/show":
                facts = {"general.architecture": "llama", "llama.context_length": self.window}
                return json_response({"model_info": facts})
            case "POST", "/api/chat":
                return self._chat(request)
        return Response(b"404 page not found", 404, {"Content-Type": "text/plain"})

    def _chat(self, request):
        body = request.json
        context = min(body.get("options", {}).get("num_ctx", _DEFAULT_CONTEXT), self.window)
        if count_tokens(body) <= context:
            return self.completion(request, self.reply(body))
        if self.always_truncates or body.get("truncate", True):
            return self.completion(request, self.reply(body), read=context // 2)
        return self.error(400, "the input length exceeds the context length")

    def completion(self, request, content, done_reason="stop", *, read=None, crashed=False):
        body = request.json

        def line(text="", thinking=""):
            message = {"role": "assistant", "content": text, "thinking": thinking}
            return {"model": body["model"], "message": message, "done": False}

        counts = {"prompt_eval_count": read or count_tokens(body), "eval_count": len(content or "") // 4 + 1}
        end = {"done": True, "done_reason": done_reason} | counts if done_reason else {}
        failure = {"error": "the model runner has stopped"}
        if not body.get("stream", True):
            return json_response(failure if crashed else line(content or "", THOUGHT) | end)
        lines = [line(thinking=THOUGHT), *map(line, pieces(content)), failure if crashed else line() | end]
        chunks = [json.dumps(value, ensure_ascii=False).encode() + b"\n" for value in lines]
        return Response(chunks, headers={"Content-Type": "application/x-ndjson"})


# Each must end as a failed step.
FAULTS = COMMON_FAULTS | {
    "length": replying("{}", "length"),
    "only thinking": replying(None),
    "no finish": replying("{}", None),
    "error after some text": replying(crashed=True),
    "model not pulled": lambda server, request: server.error(404, "model not found, try pulling it first"),
}
