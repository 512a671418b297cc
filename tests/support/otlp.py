"""Building OTLP requests, and sending them to the daemon."""

import http.client
import json
import time

JSON, PROTOBUF = "application/json", "application/x-protobuf"


def attributes(values):
    kinds = {str: "stringValue", int: "intValue", float: "doubleValue"}
    return [{"key": key, "value": {kinds[type(each)]: each}} for key, each in values.items()]


def logs(*records, service="claude-code"):
    now = time.time_ns()
    listed = [
        {"timeUnixNano": str(now + n), "attributes": attributes(each)}
        for n, each in enumerate(records)
    ]
    resource = {"attributes": attributes({"service.name": service})}
    return {"resourceLogs": [{"resource": resource, "scopeLogs": [{"logRecords": listed}]}]}


def request(session="s", usd=0.25, **more):
    counts = {"input_tokens": 100, "output_tokens": "10", "cost_usd": usd, "model": "m"}
    return {"event.name": "api_request", "session.id": session, **counts, **more}


class Exporter:
    def __init__(self, machine):
        self.address = machine.json("start")["otlp_url"].removeprefix("http://")

    def post(self, body, signal="logs", kind=JSON, method="POST", **headers):
        """A list of chunks is sent chunked."""
        body = json.dumps(body).encode() if isinstance(body, dict) else body
        connection = http.client.HTTPConnection(self.address)
        headers = {key.replace("_", "-"): value for key, value in headers.items()}
        connection.request(method, f"/v1/{signal}", body, {"Content-Type": kind, **headers})
        response = connection.getresponse()
        self.response, self.answer = response, response.read()
        connection.close()
        return response.status
