"""A scripted model that follows a list of steps."""

import itertools
import json

from devplane.ops.conformance.model import ScriptedModel


class Model(ScriptedModel):
    """Each request of the main conversation takes one step: text, or (tool, input)."""

    def __init__(self):
        super().__init__(self.next_block)
        self.steps, self.requests, self.ids = [], [], itertools.count(1)

    def close(self):
        self.shutdown()
        self.server_close()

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
