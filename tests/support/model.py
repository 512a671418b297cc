"""A scripted model on loopback, speaking the Anthropic Messages API."""

import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Model:
    """Each request of the main conversation takes one step: text, or (tool, input)."""

    def __init__(self):
        self.steps, self.requests, self.ids = [], [], itertools.count(1)
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.model = self
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        self.environment = {
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{self.server.server_port}",
            "ANTHROPIC_API_KEY": "dummy-key-for-a-scripted-model",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "false",
        }

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def next_block(self, request):
        has_shell = any(tool.get("name") == "Bash" for tool in request.get("tools", []))
        if not has_shell or (request.get("output_config") or {}).get("format"):
            return {"type": "text", "text": '{"title": "scripted"}'}
        self.requests.append(request)
        step = self.steps.pop(0) if self.steps else "done"
        step = step() if callable(step) else step
        if isinstance(step, str):
            return {"type": "text", "text": step}
        return {
            "type": "tool_use",
            "id": f"toolu_{next(self.ids)}",
            "name": step[0],
            "input": step[1],
        }

    def heard(self):
        """Everything in the conversation when the model was last asked."""
        return json.dumps(self.requests[-1]["messages"], ensure_ascii=False)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.partition("?")[0] != "/v1/messages":
            return self.send_error(404)
        block = self.server.model.next_block(request)
        calls = block["type"] == "tool_use"
        stop = {"stop_reason": "tool_use" if calls else "end_turn"}
        usage = {"input_tokens": 1000, "output_tokens": 50}
        message = {
            "id": f"msg_{next(self.server.model.ids)}",
            "type": "message",
            "role": "assistant",
        }
        message |= {"model": request["model"], "usage": usage, "content": []}
        if calls:
            empty, delta = (
                {"input": {}},
                {"type": "input_json_delta", "partial_json": json.dumps(block["input"])},
            )
        else:
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        events = {
            "message_start": {"message": message},
            "content_block_start": {"index": 0, "content_block": block | empty},
            "content_block_delta": {"index": 0, "delta": delta},
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": stop, "usage": usage},
            "message_stop": {},
        }
        stream = "".join(
            f"event: {k}\ndata: {json.dumps({'type': k} | v)}\n\n" for k, v in events.items()
        )
        streams = request.get("stream")
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        self.wfile.write(
            (stream if streams else json.dumps(message | stop | {"content": [block]})).encode()
        )
