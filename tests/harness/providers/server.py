"""The HTTP server under every stand-in: routes, a log of requests, and faults on demand."""
import base64
import hashlib
import http.server
import json
import re
import ssl
import threading
from dataclasses import dataclass, field
from email.message import Message
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

OWNER = "acme"
TOKEN = "s3cr3t-token"


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes
    status: int = 0  # of the reply

    def __post_init__(self):
        self.path = urlsplit(self.target).path
        self.query = dict(parse_qsl(urlsplit(self.target).query))

    def number(self, name, default):
        return int(self.query.get(name, 0)) or default

    def basic_auth(self):
        scheme, _, pair = self.headers.get("Authorization", "").partition(" ")
        return base64.b64decode(pair).decode() if scheme == "Basic" else None


@dataclass
class Reply(Exception):
    """A handler returns or raises one. A body that is not bytes is sent as JSON."""
    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut: bool = False  # the connection ends halfway through the body

    def __post_init__(self):
        if not isinstance(self.body, bytes):
            self.body = json.dumps(self.body).encode()
            self.headers = {"Content-Type": "application/json; charset=utf-8", **self.headers}


def route(method, template):
    """Marks a handler. {name} stands for one segment and {name*} for the rest of the path."""
    pattern = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", template)
    pattern = re.sub(r"\{(\w+)\*\}", r"(?P<\1>.*)", pattern)

    def mark(handler):
        handler.route = (method, pattern)
        return handler

    return mark


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.stand_in.serve(Request(self.command, self.path, self.headers, body))
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply.body[:len(reply.body) // 2] if reply.cut else reply.body)
        self.close_connection = self.close_connection or reply.cut

    do_GET = do_POST = do_OPTIONS = serve

    def log_message(self, *_):
        pass


class _Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """A client that hangs up is no fault of the stand-in, and StandIn.serve logs the rest."""


class StandIn:
    """Serves `repos`, which a test may change at any time, as the repositories of OWNER.

    `tamper(request, reply)` sees each reply before it is sent, and may return another.
    """
    prefix = ""
    etags = False

    def __init__(self, *repos, certificate=None):
        self.repos = list(repos)
        self.requests = []
        self.tamper = None
        self._bugs = []
        self._routes = [getattr(self, name) for name in dir(type(self))
                        if hasattr(getattr(type(self), name), "route")]
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self._server.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
        assert not self._bugs

    def environment(self):
        """What a client needs in its environment to come here."""
        return {}

    def authenticate(self, request):
        """Raises the provider's refusal."""

    def not_found(self):
        return Reply({"message": "Not Found"}, 404)

    def repo(self, owner, name):
        found = [repo for repo in self.repos if repo.name == name]
        if owner != OWNER or not found:
            raise self.not_found()
        return found[0]

    def page_url(self, request, **changes):
        return f"{self.url}{request.path}?{urlencode({**request.query, **changes})}"

    def numbered_page(self, request, items, size):
        """The page that `page` names, and a Link header if there is another."""
        page = request.number("page", 1)
        reply = Reply(items[(page - 1) * size:page * size])
        if page * size < len(items):
            reply.headers["Link"] = f'<{self.page_url(request, page=page + 1)}>; rel="next"'
        return reply

    def dispatch(self, request):
        self.authenticate(request)
        for handler in self._routes:
            method, pattern = handler.route
            match = re.fullmatch(self.prefix + pattern, request.path)
            if match and method == request.method:
                return handler(request, **{k: unquote(v) for k, v in match.groupdict().items()})
        raise self.not_found()

    def answer(self, request):
        try:
            reply = self.dispatch(request)
        except Reply as refusal:
            return refusal
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        if self.etags and request.method == "GET":
            # Of the body alone, and a 304 repeats no paging header: the least that HTTP promises.
            etag = reply.headers["ETag"] = f'W/"{hashlib.sha1(reply.body).hexdigest()}"'
            if request.headers.get("If-None-Match") == etag:
                return Reply(status=304, headers={"ETag": etag})
        return reply

    def serve(self, request):
        try:
            reply = self.answer(request)
            reply = (self.tamper and self.tamper(request, reply)) or reply
        except Exception as bug:
            self._bugs.append(repr(bug))
            reply = Reply(status=500)
        request.status = reply.status
        self.requests.append(request)
        return reply
