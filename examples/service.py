"""An agent inside a small web service, which sets a time limit for each job.

    python examples/service.py limits.db
    curl -d '{"key": "job-1"}' localhost:8000/choose
    curl -d '{"key": "job-1", "elapsed": 1.5, "finished": true}' localhost:8000/update

Any number of threads, and of such processes, may share the store. A client that got no answer
sends its request again. There is no authentication, so it listens on this machine only.
"""

import json
import sys
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import graphbandits as gb

LONGEST_REQUEST = 10_000


def open_or_create(path):
    try:
        return gb.Agent(gb.problems.Timeout([1, 2, 5, 10, 30], penalty=60), store=path)
    except FileExistsError:
        return gb.Agent.open(path)


def serve(agent, port):
    def choose(key):
        return asdict(agent.choose(key=key))

    def update(key, **outcome):
        agent.update(agent.find(key), **outcome)
        return {}

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self):
            if self.path != "/estimates":
                return self.send_error(404)
            return self.answer(200, json.loads(agent.estimates().to_json(orient="records")))

        def do_POST(self):
            action = {"/choose": choose, "/update": update}.get(self.path)
            if action is None:
                return self.send_error(404)
            try:
                length = int(self.headers["Content-Length"])
                if not 0 < length <= LONGEST_REQUEST:
                    raise ValueError(f"a request has from 1 to {LONGEST_REQUEST:,} bytes")
                status, body = 200, action(**json.loads(self.rfile.read(length)))
            except gb.StoreError:  # Nothing was kept, so the client may try again.
                status, body = 503, {"error": "the store cannot be written"}
            except (TypeError, ValueError) as error:
                status, body = 400, {"error": str(error)}
            return self.answer(status, body)

        def answer(self, status, body):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    return ThreadingHTTPServer(("127.0.0.1", port), Handler)


if __name__ == "__main__":
    with open_or_create(sys.argv[1]) as agent, serve(agent, 8000) as server:
        server.serve_forever()
