"""Runs one client against a model that follows a script. Started inside a network namespace.

Usage: scripted_model.py JOB. The job is a JSON file, and each request that took a step of the
script is added to `requests.jsonl` beside it.
"""

import json
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8099  # Nothing else listens in the namespace.


def anthropic(id, step):
    if isinstance(step, str):
        blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": step})]
    else:
        blocks = [
            (
                {"type": "tool_use", "id": f"toolu_{id}_{n}", "name": name, "input": {}},
                {"type": "input_json_delta", "partial_json": json.dumps(args)},
            )
            for n, (name, args) in enumerate(step)
        ]
    usage = {"input_tokens": 1, "output_tokens": 1}
    head = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": "scripted"}
    yield {"type": "message_start", "message": {**head, "content": [], "usage": usage}}
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "end_turn" if isinstance(step, str) else "tool_use"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def responses(id, step):
    if isinstance(step, str):
        content = [{"type": "output_text", "text": step}]
        items = [{"type": "message", "role": "assistant", "content": content}]
    else:
        items = [
            {"type": "custom_tool_call", "input": args, "name": name, "call_id": f"call_{id}_{n}"}
            if isinstance(args, str)
            else {
                "type": "function_call",
                "arguments": json.dumps(args),
                "name": name,
                "call_id": f"call_{id}_{n}",
            }
            for n, (name, args) in enumerate(step)
        ]
    yield {"type": "response.created", "response": {"id": f"resp_{id}"}}
    yield from ({"type": "response.output_item.done", "item": item} for item in items)
    yield {"type": "response.completed", "response": {"id": f"resp_{id}"}}


def gemini(id, step):
    calls = ({"functionCall": {"name": name, "args": args}} for name, args in step)
    parts = [{"text": step}] if isinstance(step, str) else [*calls]
    yield {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}


def chat(id, step):
    if isinstance(step, str):
        delta, reason = {"content": step}, "stop"
    else:
        calls = [
            {
                "index": n,
                "id": f"call_{id}_{n}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(args)},
            }
            for n, (name, args) in enumerate(step)
        ]
        delta, reason = {"tool_calls": calls}, "tool_calls"
    head = {"id": f"chat_{id}", "object": "chat.completion.chunk", "model": "scripted"}
    yield {**head, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}


APIS = {
    "/messages": anthropic,
    "/responses": responses,
    ":streamGenerateContent": gemini,
    "/chat/completions": chat,
}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        api = next((api for end, api in APIS.items() if path.endswith(end)), None)
        if api is None:
            self.send_error(404)
            return
        request, id, step = json.loads(body), "aside", "Done."
        # A request without tools is for a title or a summary.
        if request.get("tools") or api is responses:
            id, step = next(self.server.script, ("over", step))
            with self.server.requests.open("a") as requests:
                print(json.dumps(request), file=requests)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api(id, step):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if api is chat:
            self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *_):
        pass


def main(path):
    if (names := [name for _, name in socket.if_nameindex()]) != ["lo"]:
        sys.exit(f"A client runs only where there is nothing but loopback, and here is {names}.")
    job = json.loads(path.read_text())
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Model)
    server.script, server.requests = enumerate(job["script"]), path.with_name("requests.jsonl")
    threading.Thread(target=server.serve_forever, daemon=True).start()
    for command in job["commands"]:
        options = {"cwd": job["cwd"], "env": job["env"], "stdin": subprocess.DEVNULL}
        subprocess.run(command, **options, check=True, timeout=job["timeout"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
