"""The Bot API on loopback, as published: updates stay until an offset confirms them."""

import itertools
import json
import subprocess
import threading
import time
from collections import defaultdict, deque
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler

from runtime.voice.wav import write_wav
from tests.support.fake_speech import serving

SECRET = "AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw"
OWNER, STRANGER = 5_000_000_001, 77


def encoded(sound):
    """As a voice note is."""
    command = "opusenc", "--quiet", "--comp", "0", "-", "-"
    return subprocess.run(command, input=write_wav(sound), capture_output=True, check=True).stdout


class RefusedError(Exception):
    """Its arguments are the status, the description and any parameters."""


class FakeTelegram:
    def __init__(self):
        self.token, self.webhook = f"123456:{SECRET}", ""
        self.updates, self.sent, self.calls = [], [], []
        self.failures = defaultdict(deque)  # by method: (status, description[, parameters])
        self.offline = self.blocked = False
        self.next_update, self.on_sent = 1000, lambda: None
        self._files, self._chats, self._ids = {}, set(), itertools.count(1)
        self._changed, self._poll = threading.Condition(), 0

    def __enter__(self):
        self._servers = ExitStack()
        self.url = f"http://{self._servers.enter_context(serving(_Handler, fake=self))}"
        return self

    def __exit__(self, *_):
        self.go_offline()
        self._servers.close()

    @property
    def config(self):
        return {"base_url": self.url, "api_key": self.token}

    @property
    def texts(self):
        return [each["text"] for each in self.sent]

    def count(self, method):
        return sum(name == method for name, _ in self.calls)

    def go_offline(self):
        with self._changed:
            self.offline = True
            self._changed.notify_all()

    def write(self, text=None, user=OWNER, chat="private", **more):
        """Someone writes to the bot."""
        message = {
            "message_id": next(self._ids),
            "date": int(time.time()),
            "from": {"id": user, "is_bot": False, "first_name": "Ada"},
            "chat": {"id": user if chat == "private" else -100, "type": chat},
            **({"text": text} if text else {}),
            **more,
        }
        self._chats.add(message["chat"]["id"])
        return self.deliver({"message": message})

    def deliver(self, update):
        with self._changed:
            self.next_update += 1
            self.updates.append(update := {"update_id": self.next_update} | update)
            self._changed.notify_all()
        return update

    def file(self, data, **fields):
        name = f"file_{len(self._files)}"
        self._files[name] = data
        return {"file_id": name, "file_unique_id": name, "file_size": len(data)} | fields

    def answer(self, path, fields):
        if path.startswith(prefix := f"/file/bot{self.token}/files/"):
            return self._files[path.removeprefix(prefix)]
        token, _, method = path.removeprefix("/bot").partition("/")
        if token != self.token:
            raise RefusedError(401, "Unauthorized")
        self.calls.append((method, fields))
        if self.failures[method]:
            raise RefusedError(*self.failures[method].popleft())
        return {"ok": True, "result": self._result(method, fields)}

    def _result(self, method, fields):
        match method:
            case "getMe":
                return {"id": 123456, "is_bot": True, "first_name": "Juno", "username": "juno_bot"}
            case "getWebhookInfo":
                return {"url": self.webhook, "pending_update_count": len(self.updates)}
            case "getUpdates":
                return self._updates(**fields)
            case "getFile" if (name := fields["file_id"]) in self._files:
                return {"file_id": name, "file_unique_id": name, "file_path": f"files/{name}"}
            case "getFile":
                raise RefusedError(400, "Bad Request: invalid file_id")
            case "sendChatAction" | "sendMessage":
                return self._send(fields)
        raise RefusedError(404, "Not Found")

    def _updates(self, offset=0, timeout=0, limit=100, allowed_updates=()):
        if self.webhook:
            raise RefusedError(409, "Conflict: can't use getUpdates method while webhook is active")
        with self._changed:
            self.updates[:] = [each for each in self.updates if each["update_id"] >= offset]
            poll = self._poll = self._poll + 1
            self._changed.notify_all()
            self._changed.wait_for(
                lambda: self.updates or self.offline or self._poll != poll, timeout
            )
            if self._poll != poll:
                raise RefusedError(409, "Conflict: terminated by other getUpdates request")
            return self.updates[:limit]

    def _send(self, fields):
        if fields["chat_id"] not in self._chats:
            raise RefusedError(400, "Bad Request: chat not found")
        if self.blocked:
            raise RefusedError(403, "Forbidden: bot was blocked by the user")
        if "action" in fields:
            return True
        if not fields["text"].strip():
            raise RefusedError(400, "Bad Request: message text is empty")
        if len(fields["text"].encode("utf-16-le")) > 2 * 4096:
            raise RefusedError(400, "Bad Request: message is too long")
        self.sent.append(fields | {"text": fields["text"].strip()})
        self.on_sent()
        chat = {"id": fields["chat_id"], "type": "private"}
        return {"message_id": next(self._ids), "date": int(time.time()), "chat": chat}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        fake, body = self.server.fake, self.rfile.read(int(self.headers["content-length"] or 0))
        if fake.offline:
            return
        try:
            status, answer = 200, fake.answer(self.path, json.loads(body or "{}"))
        except RefusedError as error:
            named = zip(("error_code", "description", "parameters"), error.args, strict=False)
            status, answer = error.args[0], {"ok": False, **dict(named)}
        if not (fake.offline and self.path.endswith("getUpdates")):
            with suppress(ConnectionError):
                self.send_response(status)
                self.end_headers()
                self.wfile.write(
                    answer if isinstance(answer, bytes) else json.dumps(answer).encode()
                )

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_):
        pass
