"""An HTTP server of the test's own on loopback, which remembers what it was asked."""

import http.server
import threading


class Server(http.server.ThreadingHTTPServer):
    def __init__(self, files=None, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.asked = files or {}, []
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def paths(self):
        return [path for path, _ in self.asked]


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.asked.append((self.path, self.headers))
        if self.headers["Upgrade"]:
            self.wfile.write(b"HTTP/1.1 101 Yes\r\nUpgrade: echo\r\nConnection: upgrade\r\n\r\n")
            self.wfile.write(self.rfile.readline())
            self.close_connection = True
            return
        sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = self.server.files.get(self.path, sent or b"served")
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_CONNECT(self):
        """As a proxy that leads nowhere."""
        self.server.asked.append((self.path, self.headers))
        self.send_error(502)

    do_POST = do_GET  # noqa: N815

    def log_message(self, *_):
        pass
