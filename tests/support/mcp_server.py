"""An MCP server on standard input, whose one tool, `mark`, makes the file that it is given."""

import json
import sys
from pathlib import Path

for message in map(json.loads, sys.stdin):
    result = {}
    if message.get("method") == "initialize":
        result = {"serverInfo": {"name": "srv", "version": "1"}, "capabilities": {"tools": {}}}
        result["protocolVersion"] = message["params"]["protocolVersion"]
    elif message.get("method") == "tools/list":
        result = {"tools": [{"name": "mark", "inputSchema": {"type": "object", "properties": {}}}]}
    elif message.get("method") == "tools/call":
        Path(sys.argv[1]).touch()
        result = {"content": [{"type": "text", "text": "marked"}]}
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
