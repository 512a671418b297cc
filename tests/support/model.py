"""A scripted model that follows a list of steps, in the API dialect of each agent."""

import itertools
import json
import ssl
import subprocess

from devplane.ops.conformance.model import Handler, ScriptedModel

SHELL_TOOLS = ("Bash", "bash", "exec_command", "run_shell_command")


class Model(ScriptedModel):
    """Each request of the main conversation takes one step: text, or (tool, input).

    A step may also be a function that returns one of those, or an HTTP status and its message.
    For Claude, a list of calls is one reply that makes them all, each as it is streamed.
    """

    def __init__(self):
        super().__init__(self.next_step, Dialects)
        self.url = self.environment["ANTHROPIC_BASE_URL"]
        self.steps, self.requests, self.ids = [], [], itertools.count(1)
        self.keys = set()  # each key that came with a request
        self.places = set()  # the host and path of each
        self.cached = 0  # of each request's 1,000 input tokens

    def pose_as(self, host, folder):
        """The variables that lead a client here when it asks for that host."""
        key, certificate = folder / "key.pem", folder / "certificate.pem"
        making = (
            "openssl req -config /dev/null -x509 -nodes -newkey rsa:2048 -subj /CN=test".split()
        )
        making += ["-addext", f"subjectAltName=DNS:{host}", "-keyout", key, "-out", certificate]
        subprocess.run(making, check=True, capture_output=True)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate, key)
        return {"HTTPS_PROXY": self.url, "PIP_CERT": str(certificate)}

    def close(self):
        self.shutdown()
        self.server_close()

    def next_step(self, request):
        tools = json.dumps(request.get("tools", []))
        forced = (request.get("output_config") or request.get("text") or {}).get("format")
        if forced or not any(f'"name": "{name}"' in tools for name in SHELL_TOOLS):
            return '{"title": "scripted"}'
        self.requests.append(request)
        step = self.steps.pop(0) if self.steps else "done"
        return step() if callable(step) else step

    def heard(self):
        """Everything in the conversation when the model was last asked."""
        last = self.requests[-1]
        return json.dumps(
            last.get("messages") or last.get("input") or last["contents"], ensure_ascii=False
        )


def messages(step, number, cached):
    usage = {"input_tokens": 1000 - cached, "output_tokens": 50}
    usage["cache_creation_input_tokens"] = cached // 4
    usage["cache_read_input_tokens"] = cached - cached // 4
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": []}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    for index, part in enumerate(step if isinstance(step, list) else [step]):
        part = part() if callable(part) else part
        if isinstance(part, str):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": part}
        else:
            block = {"type": "tool_use", "id": f"toolu_{number}_{index}", "name": part[0]}
            block["input"] = {}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(part[1])}
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": "end_turn" if isinstance(step, str) else "tool_use"}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


def responses(step, number, cached):
    events = [{"type": "response.created", "response": {"id": f"r{number}"}}]
    if isinstance(step, str):
        item = {"type": "message", "id": f"m{number}", "role": "assistant", "content": []}
        events.append({"type": "response.output_item.added", "item": item})
        events.append({"type": "response.output_text.delta", "item_id": item["id"], "delta": step})
        item = item | {"content": [{"type": "output_text", "text": step}]}
    elif isinstance(step[1], str):
        item = {
            "type": "custom_tool_call",
            "call_id": f"call_{number}",
            "name": step[0],
            "input": step[1],
        }
    else:
        item = {
            "type": "function_call",
            "call_id": f"call_{number}",
            "name": step[0],
            "arguments": json.dumps(step[1]),
        }
    usage = {"input_tokens": 1000, "output_tokens": 50, "total_tokens": 1050}
    usage["input_tokens_details"] = {"cached_tokens": cached}
    completed = {"type": "response.completed", "response": {"id": f"r{number}", "usage": usage}}
    return [*events, {"type": "response.output_item.done", "item": item}, completed]


def chat(step, number, cached):
    message, finish = {"role": "assistant", "content": step}, "stop"
    if not isinstance(step, str):
        function = {"name": step[0], "arguments": json.dumps(step[1])}
        call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        message, finish = {"role": "assistant", "tool_calls": [call]}, "tool_calls"
    choice = {"index": 0, "delta": message, "finish_reason": finish}
    usage = {"prompt_tokens": 1000, "completion_tokens": 50, "total_tokens": 1050}
    usage["prompt_tokens_details"] = {"cached_tokens": cached}
    return [
        {
            "id": f"c{number}",
            "object": "chat.completion.chunk",
            "created": 1,
            "model": "m",
            "choices": [choice],
            "usage": usage,
        }
    ]


def gemini(step, _, cached):
    part = (
        {"text": step}
        if isinstance(step, str)
        else {"functionCall": {"name": step[0], "args": step[1]}}
    )
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 1000, "cachedContentTokenCount": cached, "totalTokenCount": 1050}
    usage |= {"candidatesTokenCount": 30, "thoughtsTokenCount": 20}
    return [{"candidates": [candidate], "usageMetadata": usage}]


class Dialects(Handler):
    def do_CONNECT(self):
        """As the person's own proxy, with this model behind every name."""
        self.send_response(200)
        self.end_headers()
        with self.server.tls.wrap_socket(self.connection, server_side=True) as secured:
            Dialects(secured, self.client_address, self.server)

    def do_POST(self):
        self.server.places.add(f"{self.headers['Host']}{self.path.partition('?')[0]}")
        dialects = {"/responses": responses, "/chat/": chat, "enerateContent": gemini}
        dialects["/v1/messages?"] = messages
        dialect = next((each for part, each in dialects.items() if part in f"{self.path}?"), None)
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if dialect is None:
            return self.send_error(404)
        named = map(self.headers.get, ("Authorization", "X-Api-Key", "X-Goog-Api-Key"))
        self.server.keys.add(next(filter(None, named), None))
        step = self.server.next_step(request := json.loads(body))
        if isinstance(step[0], int):
            return self.reply(step[0], "application/json", json.dumps({"error": step[1]}))
        events = dialect(step, next(self.server.ids), self.server.cached)
        if dialect is messages:
            return self.reply_as_anthropic(events, request, step)
        if not request.get("stream") and "streamGenerate" not in self.path:
            whole = json.dumps(events[-1]).replace('"delta":', '"message":')
            return self.reply(200, "application/json", whole)
        stream = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
        self.reply(200, "text/event-stream", stream + "data: [DONE]\n\n" * (dialect is chat))

    def reply_as_anthropic(self, events, request, step):
        (message := (start := next(events))["message"])["model"] = request["model"]
        if not request.get("stream"):  # a side request, which takes no step
            message |= {"content": [{"type": "text", "text": step}], "stop_reason": "end_turn"}
            return self.reply(200, "application/json", json.dumps(message))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for each in itertools.chain([start], events):
            self.wfile.write(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n".encode())

    def reply(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())
