"""The server's end of the game socket. Its address holds a signed token that names one person."""

from collections import defaultdict
from http import HTTPStatus
from typing import Any

from itsdangerous import BadSignature
from websockets.server import ServerConnection

from kstep.lab.internals import server, sockets
from kstep.lab.realtime.line import Line
from kstep.lab.realtime.wire import Wire

PREFIX = "/play/"
MAX_MESSAGE = 200  # bytes
CONNECTING_COST = 10  # in messages, against the same allowance

lines: defaultdict[str, Line] = defaultdict(Line)


def name(app: str, code: str) -> str:
    return f"{PREFIX}{app}/{code}"


def address(player: Any) -> str:
    return server.sign(name(player.app, player.participant.code))


class GameSocket(Wire):
    connection: ServerConnection

    def __init__(self, *, server_state: Any, **_: Any) -> None:
        super().__init__(ServerConnection(max_size=MAX_MESSAGE))
        self.open_sockets = server_state.connections  # uvicorn shuts these down when it stops
        self.line: Line | None = None

    def on_handshake(self, event: Any) -> None:
        try:
            line = lines[server.unsign(event.path)]
        except BadSignature:
            return self.turn_away(HTTPStatus.FORBIDDEN)
        if not line.spend(CONNECTING_COST):
            return self.turn_away(HTTPStatus.TOO_MANY_REQUESTS)
        self.connection.send_response(response := self.connection.accept(event))
        if response.status_code == HTTPStatus.SWITCHING_PROTOCOLS:
            self.line = line
            self.open_sockets.add(self)
            line.attach(self)
        return None

    def turn_away(self, status: HTTPStatus) -> None:
        self.connection.send_response(self.connection.reject(status, status.phrase))

    def admits_frame(self) -> bool:
        if not (admitted := bool(self.line and self.line.spend(1))):
            self.close(1008, "too frequent")
        return admitted

    def on_message(self, data: bytes) -> None:
        if self.line and self.line.wire is self:
            self.line.receive(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self.open_sockets.discard(self)
        if self.line:
            self.line.detach(self)

    def shutdown(self) -> None:
        self.transport.abort()


sockets.serve_directly(PREFIX, GameSocket)
server.background.append(sockets.tune)
