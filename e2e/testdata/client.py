"""Drives the installed kernel through jupyter_client, and checks every message against the protocol's schema."""

import os
import pathlib
import signal
import socket
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Callable
from typing import Any

import zmq
from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.manager import KernelManager
from jupyter_client.session import Session
from jupyter_kernel_test.msgspec_v5 import validate_message

Message = dict[str, Any]
PATIENCE = 120  # seconds; only a failing test waits that long


class Harness(unittest.TestCase):
    """Gives each test a kernel of its own."""

    def setUp(self) -> None:
        self.start("tcp", "127.0.0.1")

    def start(self, transport: str, ip: str) -> None:
        self.manager = KernelManager(kernel_name="lanebook", transport=transport, ip=ip)
        self.manager.start_kernel()
        self.addCleanup(self.manager.shutdown_kernel, now=True)
        self.client = self.connect()

    def connect(self) -> BlockingKernelClient:
        client = BlockingKernelClient()
        client.load_connection_info(self.manager.get_connection_info())
        client.start_channels()
        self.addCleanup(client.stop_channels)
        client.wait_for_ready(timeout=PATIENCE)
        return client

    def socket(self, kind: int, port: int) -> zmq.Socket[bytes]:
        sock = zmq.Context.instance().socket(kind)
        self.addCleanup(sock.close, linger=0)
        sock.rcvtimeo, sock.rcvhwm = PATIENCE * 1000, 1
        sock.connect(f"tcp://127.0.0.1:{port}")
        return sock

    def next(self, get: Callable[..., Message], request: str) -> Message:
        while True:
            message = get(timeout=PATIENCE)
            if message["parent_header"].get("msg_id") == request:
                validate_message(message)
                return message

    def until(self, request: str, kind: str) -> None:
        while self.next(self.client.get_iopub_msg, request)["msg_type"] != kind:
            pass

    def finish(self, request: str) -> tuple[Message, list[Message]]:
        """Returns the reply to a request, and the rest of what it broadcast before idle."""
        outputs: list[Message] = []
        while (message := self.next(self.client.get_iopub_msg, request))["content"] != {"execution_state": "idle"}:
            outputs.append(message)
        return self.next(self.client.get_shell_msg, request)["content"], outputs

    def printed(self, request: str) -> str:
        reply, outputs = self.finish(request)
        self.assertEqual(reply["status"], "ok", reply)
        return "".join(m["content"]["text"] for m in outputs if m["msg_type"] == "stream")

    def check(self, code: str, want: str) -> None:
        self.assertEqual(self.printed(self.client.execute(code)), want)


class Kernel(Harness):
    def test_execute(self) -> None:
        reply, outputs = self.finish(self.client.execute('x := 6\nfmt.Println("héllo")\nx * 7'))
        self.assertEqual((reply["status"], reply["execution_count"]), ("ok", 1))
        self.assertEqual([m["msg_type"] for m in outputs], ["status", "execute_input", "stream", "execute_result"])
        self.assertEqual(outputs[2]["content"], {"name": "stdout", "text": "héllo\n"})
        self.assertEqual(outputs[3]["content"]["data"]["text/plain"], "42")
        self.check("fmt.Print(x)", "6")

    def test_other_requests(self) -> None:
        c = self.client
        for request, status in [
            (c.kernel_info(), "ok"),
            (c.is_complete("x := 1"), "complete"),
            (c.is_complete("for {"), "incomplete"),
            (c.complete("fm"), "ok"),
            (c.inspect("fmt"), "ok"),
            (c.history(hist_access_type="tail", n=1), "ok"),
            (c.comm_info(), "ok"),
        ]:
            self.assertEqual(self.finish(request)[0]["status"], status)

    def test_errors(self) -> None:
        self.check("x := 1", "")
        for code, name in [("absent", "compile"), ('panic("boom")', "panic"), (" " * (2 << 20), "budget"), (" " * (40 << 20), "budget")]:
            reply, outputs = self.finish(self.client.execute(code))
            self.assertEqual((reply["status"], reply["ename"]), ("error", name))
            self.assertEqual(outputs[-1]["content"]["traceback"], reply["traceback"])
        self.check("fmt.Print(x)", "1")

    def test_interrupt(self) -> None:
        self.check("x := 1", "")
        for interrupt in [self.manager.interrupt_kernel, lambda: self.manager.signal_kernel(signal.SIGINT)]:
            request = self.client.execute("fmt.Println()\nfor {}")
            self.until(request, "stream")
            interrupt()
            self.assertEqual(self.finish(request)[0]["status"], "error")
            self.check("fmt.Print(x)", "1")

    def test_input(self) -> None:
        request = self.client.execute('var s string\nfmt.Scan(&s)\nfmt.Print("hello ", s)')
        # Not by the schema, which has a number for "password" where the protocol has a bool.
        question = self.client.get_stdin_msg(timeout=PATIENCE)
        self.assertEqual((question["parent_header"]["msg_id"], question["content"]), (request, {"prompt": "", "password": False}))
        self.client.input("Ada")
        self.assertEqual(self.printed(request), "hello Ada")

    def test_wrong_signature_and_replay(self) -> None:
        self.check("n := 0", "")
        shell, session = self.socket(zmq.DEALER, self.manager.shell_port), self.manager.session
        for key in [b"wrong", b""]:
            Session(key=key).send(shell, "execute_request", {"code": "n += 100"})
        frames = session.serialize(session.msg("execute_request", {"code": "n++"}))
        shell.send_multipart(frames)
        shell.send_multipart(frames)
        session.send(shell, "kernel_info_request", {})
        self.assertEqual([session.recv(shell, 0)[1]["msg_type"] for _ in range(2)], ["execute_reply", "kernel_info_reply"])
        self.check("fmt.Print(n)", "1")

    def test_stalled_silent_and_malformed_clients(self) -> None:
        stalled = self.socket(zmq.SUB, self.manager.iopub_port)
        stalled.subscribe(b"")
        self.assertIn(b"iopub_welcome", b"".join(stalled.recv_multipart()))
        greeting = (b"\xff" + bytes(8) + b"\x7f\x03\x00NULL").ljust(64, b"\0")
        for port in self.manager.ports:
            for said in [b"", greeting + b"\x06\x3f" + b"\xff" * 7]:
                self.enterContext(socket.create_connection(("127.0.0.1", port))).sendall(said)
        self.client = self.connect()
        text = self.printed(self.client.execute('for i := 0; i < 400; i++ { fmt.Printf("%100000d\\n", i) }'))
        self.assertEqual(([int(line) for line in text.split()], len(text)), (list(range(400)), 400 * 100001))

    def test_ipc_and_restart(self) -> None:
        self.start("ipc", self.enterContext(tempfile.TemporaryDirectory(dir="/tmp")) + "/k")
        self.check("x := 1", "")
        self.manager.restart_kernel(now=True)  # a kill, which leaves the sockets' files
        self.client = self.connect()
        reply, _ = self.finish(self.client.execute("x"))
        self.assertEqual((reply["ename"], reply["execution_count"]), ("compile", 1))

    def test_shutdown_during_a_cell(self) -> None:
        self.until(self.client.execute("fmt.Println()\nfor {}"), "stream")
        reply = self.next(self.client.get_control_msg, self.client.shutdown())
        self.assertEqual(reply["content"], {"status": "ok", "restart": False})
        self.assertEqual(self.manager.provisioner.process.wait(PATIENCE), 0)

    def test_jupyter_run(self) -> None:
        path = pathlib.Path("a.go")
        path.write_text("fmt.Println(6 * 7)")
        done = subprocess.run([sys.executable, "-m", "jupyter", "run", "--kernel", "lanebook", path], capture_output=True, text=True, timeout=PATIENCE)
        self.assertEqual((done.returncode, done.stdout), (0, "42\n"), done.stderr)

    def test_exit_when_the_parent_has_gone(self) -> None:
        script = "import os, jupyter_client.manager as m; k = m.start_new_kernel(kernel_name='lanebook'); print(k[0].provisioner.pid, flush=True); os._exit(0)"
        with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
            assert parent.stdout
            pid = int(parent.stdout.readline())
            try:
                parent.communicate(timeout=PATIENCE)  # the kernel holds the pipe open while it lives
            except subprocess.TimeoutExpired:
                os.kill(pid, signal.SIGKILL)
                raise


if __name__ == "__main__":
    unittest.main()
