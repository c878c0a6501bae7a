"""One HTCondor host in a temporary folder, with a shared port daemon running as a process."""

import contextlib
import itertools
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

from . import builds
from .processes import children, eventually, is_running, name_of
from .sandbox import CONDOR
from .tools import HTCONDOR, LIBEXEC, STOCK
from .wire import TIMEOUT, Endpoint, request

MASTER_ENDPOINT = "master_1_abcd"
_PORTS = itertools.count(9618)


def text_if_there(path):
    """A file can go at any moment: a log rotates, and stock deletes the ad file as it starts."""
    with contextlib.suppress(FileNotFoundError):
        return path.read_text()
    return ""


class Node:
    def __init__(self, python):
        self.folder = Path(tempfile.mkdtemp(prefix="poolnet-"))
        self.folder.chmod(0o755)
        for name in ("log", "lock", "lock/daemon_sock"):
            (self.folder / name).mkdir()
            os.chown(self.folder / name, CONDOR, CONDOR)
        self.port, self.cookie, self.key = next(_PORTS), *(secrets.token_hex(32) for _ in "ck")
        self.program = self.folder / "poolnet-shared-port"
        self.ad_file = self.folder / "lock/shared_port_ad"
        self.log_file = self.folder / "log/SharedPortLog"
        self.environment = {
            "PATH": f"{python}/bin:{HTCONDOR}/bin:/usr/bin:/bin",
            "CONDOR_CONFIG": str(self.folder / "condor_config"),
            "CONDOR_PRIVATE_SHARED_PORT_COOKIE": self.cookie,
        }
        self.settings = {}
        self.process = self.master = None
        self._cleanup = contextlib.ExitStack()
        self.configure(LOG=self.folder / "log", LOCK=self.folder / "lock", LIBEXEC=LIBEXEC)
        self.configure(NETWORK_INTERFACE="127.0.0.1")
        self.install(builds.shipped().content)

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.kill()
        self._cleanup.close()
        shutil.rmtree(self.folder)

    def at_exit(self, *call):
        self._cleanup.callback(*call)

    def configure(self, **settings):
        self.settings.update(settings)
        lines = (f"{name} = {value}\n" for name, value in self.settings.items())
        self._replace(self.folder / "condor_config", "".join(lines).encode())

    def install(self, content):
        self._replace(self.program, content)

    def start(self, *, stock=False, arguments=None, user=None, **settings):
        """Start the daemon alone, and wait until it has written its address."""
        self.configure(**settings)
        self.ad_file.unlink(missing_ok=True)
        arguments = ["-f", "-p", str(self.port)] if arguments is None else arguments
        self.spawn([STOCK if stock else self.program, *arguments], user=user, group=user)
        return self.wait_for_ad()

    def start_as_master_does(self, *arguments, **options):
        self.spawn_as_master_does(*arguments, **options)
        return self.wait_for_ad()

    def spawn_as_master_does(self, *arguments, wrapper=(), master=None, stock=False, **settings):
        """Start it with the port already bound, a security session, and signals blocked."""
        # Our stand-in master never answers, so stock must not wait for it to.
        self.configure(SEC_ENABLE_RESUME_SERVER_RESPONSE=False, **settings)
        self.master = self.endpoint(MASTER_ENDPOINT)
        with contextlib.ExitStack() as stack:
            listeners = [stack.enter_context(each) for each in self._bind()]
            descriptors = [listener.fileno() for listener in listeners]
            sockets = " ".join(f"1 {fd}*6*0*0*0*0***1**0*0*0*0*0*0*0*" for fd in descriptors)
            address = f"<127.0.0.1:0?sock={MASTER_ENDPOINT}>"
            policy = '[Encryption="YES";Integrity="YES";CryptoMethods="AES";]'
            self.spawn(
                [*wrapper, STOCK if stock else self.program, "-f", *arguments],
                extra={
                    "CONDOR_INHERIT": f"{master or os.getpid()} {address} 0 {sockets} 0",
                    "CONDOR_PRIVATE_INHERIT": f"SessionKey:host:1:2#{policy}{self.key}",
                },
                pass_fds=descriptors,
                preexec_fn=lambda: signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals()),
            )

    def spawn(self, command, extra=(), **options):
        self.process = subprocess.Popen(
            command,
            env={**self.environment, **dict(extra)},
            cwd=self.folder / "log",
            stdin=subprocess.DEVNULL,
            start_new_session=True,
            **options,
        )

    def wait_for_ad(self):
        """Wait for the whole ad. Ours first writes the address alone, before it serves."""

        def is_whole():
            return "RequestsSucceeded" in text_if_there(self.ad_file)

        eventually(lambda: is_whole() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        return self

    def kill(self):
        if self.process:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            family = children(self.process.pid)
            self.process.wait()
            eventually(lambda: not any(map(is_running, family)))
            self.process = None

    def command(self, *arguments, **options):
        return subprocess.run(
            [self.program, *arguments],
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
            **options,
        )

    def reload(self, outcome="Reread the settings.", **settings):
        """Send SIGHUP, and wait for the log to say `outcome` once more."""
        self.configure(**settings)
        before = self.log.count(outcome)
        self.process.send_signal(signal.SIGHUP)
        eventually(lambda: self.log.count(outcome) > before)

    def upgrade(self, version):
        self.install(builds.release(version))
        self.reload(f"{version} (pid {self.process.pid}) is serving")

    @property
    def log(self):
        return text_if_there(self.log_file)

    @property
    def ad(self):
        pairs = (line.split(" = ", 1) for line in self.ad_file.read_text().splitlines() if line)
        return {name: json.loads(value) for name, value in pairs}

    @property
    def status(self):
        return json.loads(Path(f"{self.ad_file}.poolnet").read_text())

    def counts(self, kind):
        return self.status["port"] if kind == "port" else self.status["kinds"].get(kind, {})

    def wait_for_counts(self, kind, **expected):
        found = {}

        def is_reached():
            counts = self.counts(kind)  # One reading: a gauge may move before a second.
            found.update({name: counts.get(name) for name in expected})
            return found == expected

        with contextlib.suppress(AssertionError):
            eventually(is_reached)
        assert found == expected, f"the counts of {kind} stayed at {found}"

    @property
    def workers(self):
        named = (pid for pid in children(self.process.pid) if name_of(pid) == "poolnet-handoff")
        return list(filter(is_running, named))

    @property
    def is_stock(self):
        return Path(f"/proc/{self.process.pid}/exe").resolve() == STOCK.resolve()

    def endpoint(self, name, backlog=128, *, on_disk=False):
        path = self.folder / "lock/daemon_sock" / name
        endpoint = Endpoint(str(path) if on_disk else f"\0{self.cookie}/{name}", backlog)
        self.at_exit(endpoint.close)
        if on_disk:
            os.chown(path, CONDOR, CONDOR)
        return endpoint

    def connect(self, data=b"", host="127.0.0.1"):
        client = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
        self.at_exit(client.close)
        client.settimeout(TIMEOUT)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # The handshake ends with the data, so that clients are read in the order they connect.
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_DEFER_ACCEPT, bool(data))
        client.connect((host, self.port))
        client.sendall(data)
        return client

    def line_up(self, name, numbers, **fields):
        """Connect one client for each number, which it sends behind its request."""
        return [self.connect(request(name, **fields) + b"%06d" % number) for number in numbers]

    def assert_serves(self, host="127.0.0.1"):
        name = f"check_{secrets.token_hex(4)}"
        with (
            contextlib.closing(self.endpoint(name)) as endpoint,
            self.connect(request(name) + b"ping", host) as client,
            endpoint.receive() as passed,
        ):
            assert passed.recv(4) == b"ping"
            passed.sendall(b"pong")
            assert client.recv(4) == b"pong"

    def _bind(self):
        yield socket.create_server(("0.0.0.0", self.port))
        if self.settings["NETWORK_INTERFACE"] == "public":
            yield socket.create_server(("::", self.port), family=socket.AF_INET6)

    @staticmethod
    def _replace(path, content):
        new = path.with_suffix(".new")
        new.write_bytes(content)
        new.chmod(0o755)
        new.replace(path)
