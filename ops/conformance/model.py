"""A scripted model on loopback that speaks the Anthropic Messages API. Standard library only."""

import json
import threading
import uuid
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


class ScriptedModel(ThreadingHTTPServer):
    """`answer` is given each request, and returns one text or tool_use block."""

    def __init__(
        self, answer: Callable[[Json], Json], handler: "type[Handler] | None" = None
    ) -> None:
        super().__init__(("127.0.0.1", 0), handler or Handler)
        self.answer = answer
        self.environment = {
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{self.server_port}",
            "ANTHROPIC_API_KEY": "dummy-key-for-a-scripted-model",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "false",
        }
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def handle_error(self, *_: object) -> None:
        """An agent that is stopped drops its connections, which is no error."""


class Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def log_message(self, *_: object) -> None:
        pass

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.partition("?")[0] != "/v1/messages":
            return self.send_error(404)
        request = json.loads(body)
        block = self.server.answer(request)
        stop = {"stop_reason": "tool_use" if block["type"] == "tool_use" else "end_turn"}
        message: Json = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant"}
        message |= {"model": request["model"], "usage": {"input_tokens": 1000, "output_tokens": 50}}
        if request.get("stream"):
            kind, text = "text/event-stream", _stream(message, block, stop)
        else:
            kind, text = "application/json", json.dumps(message | stop | {"content": [block]})
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())


def _stream(message: Json, block: Json, stop: Json) -> str:
    empty: Json
    if block["type"] == "tool_use":
        empty, delta = block | {"input": {}}, {"partial_json": json.dumps(block["input"])}
    else:
        empty, delta = block | {"text": ""}, {"text": block["text"]}
    delta["type"] = "text_delta" if "text" in delta else "input_json_delta"
    events: dict[str, Json] = {
        "message_start": {"message": message | {"content": []}},
        "content_block_start": {"index": 0, "content_block": empty},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": stop, "usage": message["usage"]},
        "message_stop": {},
    }
    return "".join(
        f"event: {name}\ndata: {json.dumps({'type': name} | data)}\n\n"
        for name, data in events.items()
    )
