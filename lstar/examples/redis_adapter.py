"""An adapter for learning how a real Redis server handles transactions.

statelearn probe --exec "python3 redis_adapter.py" \\
    --inputs MULTI,EXEC,DISCARD,WATCH,SET,MALFORMED,OTHER_SET -o redis.dot

It starts its own redis-server on a free loopback port, and needs Redis 6.2 or later.
"""

import socket
import subprocess
import sys
import time

# For each input: which of the two clients sends it, and the command.
INPUTS = {
    "MULTI": (0, "MULTI"),
    "EXEC": (0, "EXEC"),
    "DISCARD": (0, "DISCARD"),
    "WATCH": (0, "WATCH key"),
    "SET": (0, "SET key mine"),
    "MALFORMED": (0, "SET key"),
    "OTHER_SET": (1, "SET key theirs"),
    # RESET leaves a transaction and forgets the watched keys.
    "reset": (0, "RESET"),
}


class Client:
    def __init__(self, port: int) -> None:
        for _ in range(100):
            try:
                self.stream = socket.create_connection(("127.0.0.1", port)).makefile("rwb")
                return
            except ConnectionRefusedError:
                time.sleep(0.05)
        sys.exit("redis-server did not start")

    def read(self) -> str:
        return self.stream.readline().decode().rstrip()

    def ask(self, command: str) -> str:
        self.stream.write(f"{command}\r\n".encode())
        self.stream.flush()
        reply = self.read()
        if reply == "*-1":
            return "nil"
        if reply.startswith("*"):
            # One line for each queued command. Their number is left out, since a
            # finite machine cannot count without bound.
            for _ in range(int(reply[1:])):
                self.read()
            return "results"
        # A status such as +OK, or an error, of which the code is kept.
        return reply[1:].split()[0]


def main() -> None:
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    # Only replies may go to standard output.
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=sys.stderr) as server:
        try:
            clients = [Client(port), Client(port)]
            for line in sys.stdin:
                client, request = INPUTS[line.strip()]
                print(clients[client].ask(request), flush=True)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
