"""Both ends of a handoff, written from the protocol and sharing no code with the daemon."""

import os
import select
import socket
import struct

TIMEOUT = 20
PASS_SOCK = bytes.fromhex("01 00000008 000000000000004c")
QUERY_INSTANCE = bytes.fromhex("01 00000008 000000000000ea8d")
AUTHENTICATE = bytes.fromhex("01 00000010 000000000000ea6a 0000000000000000")


def frame(payload, flag=1):
    return struct.pack(">BI", flag, len(payload)) + payload


def body(name, caller="TOOL", deadline=-1, extras=(), count=None):
    strings = f"{name}\0{caller}\0".encode("latin-1")
    numbers = struct.pack(">qq", deadline, len(extras) if count is None else count)
    return struct.pack(">q", 75) + strings + numbers + b"".join(e + b"\0" for e in extras)


def request(name, **fields):
    return frame(body(name, **fields))


def read_to_end(link):
    data = b""
    try:
        while chunk := link.recv(65536):
            data += chunk
    except ConnectionResetError:
        pass
    return data


def is_readable(link, seconds=0):
    poller = select.poll()
    poller.register(link, select.POLLIN)
    return bool(poller.poll(seconds * 1000))


def is_closed(client, seconds=TIMEOUT):
    return is_readable(client, seconds) and read_to_end(client) == b""


class Endpoint:
    """Listens as a daemon behind the port does."""

    def __init__(self, address, backlog):
        self.address = address
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(address)
        self.listener.listen(backlog)
        self.listener.settimeout(TIMEOUT)

    def receive(self, *, strict=True):
        """The next client's socket, with its flags as they were passed."""
        with self.listener.accept()[0] as link:
            link.settimeout(TIMEOUT)
            # One read, as HTCondor does it: a descriptor that came with the header is lost.
            assert link.recv(len(PASS_SOCK)) == PASS_SOCK
            descriptors = socket.recv_fds(link, 1, 2)[1]
        if not descriptors and not strict:
            return None
        (descriptor,) = descriptors
        passed = socket.socket(fileno=descriptor)
        passed.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", TIMEOUT, 0))
        return passed

    def read(self, size=None):
        """What the next client sent that the shared port daemon left unread."""
        with self.receive() as passed:
            os.set_blocking(passed.fileno(), True)
            return passed.recv(size, socket.MSG_WAITALL) if size else read_to_end(passed)

    def numbers(self, count):
        """The numbers of the next clients, as `Node.line_up` gave them out."""
        return [int(self.read(6)) for _ in range(count)]

    def close(self):
        self.listener.close()
