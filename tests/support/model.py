"""A scripted model that follows a list of steps, in the API dialect of each agent."""

import itertools
import json

from devplane.ops.conformance.model import Handler, ScriptedModel

SHELL_TOOLS = ("Bash", "bash", "exec_command", "run_shell_command")


class Model(ScriptedModel):
    """Each request of the main conversation takes one step: text, or (tool, input).

    A step may also be a function that returns one of those, or an HTTP status and its message.
    """

    def __init__(self):
        super().__init__(self.next_block, Dialects)
        self.url = self.environment["ANTHROPIC_BASE_URL"]
        self.steps, self.requests, self.ids = [], [], itertools.count(1)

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

    def next_block(self, request):
        step = self.next_step(request)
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
        last = self.requests[-1]
        return json.dumps(
            last.get("messages") or last.get("input") or last["contents"], ensure_ascii=False
        )


def responses(step, number):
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
    completed = {"type": "response.completed", "response": {"id": f"r{number}", "usage": usage}}
    return [*events, {"type": "response.output_item.done", "item": item}, completed]


def chat(step, number):
    message, finish = {"role": "assistant", "content": step}, "stop"
    if not isinstance(step, str):
        function = {"name": step[0], "arguments": json.dumps(step[1])}
        call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        message, finish = {"role": "assistant", "tool_calls": [call]}, "tool_calls"
    choice = {"index": 0, "delta": message, "finish_reason": finish}
    usage = {"prompt_tokens": 1000, "completion_tokens": 50, "total_tokens": 1050}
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


def gemini(step, _):
    part = (
        {"text": step}
        if isinstance(step, str)
        else {"functionCall": {"name": step[0], "args": step[1]}}
    )
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 1000, "candidatesTokenCount": 50, "totalTokenCount": 1050}
    return [{"candidates": [candidate], "usageMetadata": usage}]


class Dialects(Handler):
    def do_POST(self):
        dialects = {"/responses": responses, "/chat/": chat, "enerateContent": gemini}
        dialect = next((each for part, each in dialects.items() if part in self.path), None)
        if dialect is None:
            return super().do_POST()
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        step = self.server.next_step(request)
        if isinstance(step[0], int):
            return self.reply(step[0], "application/json", json.dumps({"error": step[1]}))
        events = dialect(step, next(self.server.ids))
        if not request.get("stream") and "streamGenerate" not in self.path:
            whole = json.dumps(events[-1]).replace('"delta":', '"message":')
            return self.reply(200, "application/json", whole)
        stream = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
        self.reply(200, "text/event-stream", stream + "data: [DONE]\n\n" * (dialect is chat))

    def reply(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())
