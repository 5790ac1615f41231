"""Times lanebook and ipykernel in turns, and prints the medians in milliseconds as JSON."""

import json
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator

import zmq
from jupyter_client.manager import KernelManager

ROUNDS, EARLIER, TIMED = 9, 200, 20
FUNCTION = {"lanebook": "func f{0}(x int) int {{ return x + {0} }}", "python3": "def f{0}(x):\n    return x + {0}"}


def measure(kernel: str) -> Iterator[tuple[str, float]]:
    """Starts a kernel and defines functions in it. Each time runs from a request to its reply."""
    manager = KernelManager(kernel_name=kernel)
    with zmq.Context.instance().socket(zmq.DEALER) as shell:
        # A stock client tries again only every 100 ms, which would hide the time to start.
        shell.reconnect_ivl, shell.rcvtimeo, shell.linger = 2, 120_000, 0

        def ask(kind: str, content: dict[str, str | bool], start: float) -> float:
            manager.session.send(shell, kind, content)
            reply = manager.session.recv(shell, 0)[1]
            assert reply and reply["content"]["status"] == "ok", reply
            return (time.perf_counter() - start) * 1000

        start = time.perf_counter()
        manager.start_kernel(stderr=subprocess.DEVNULL)
        try:
            shell.connect(f"tcp://{manager.ip}:{manager.shell_port}")
            yield "start", ask("kernel_info_request", {}, start)
            for i in range(EARLIER + TIMED):
                time.sleep(0.002)  # for what a kernel does after its reply
                took = ask("execute_request", {"code": FUNCTION[kernel].format(i), "silent": False}, time.perf_counter())
                if i == 0:
                    yield "first-cell", took
                elif i <= TIMED:
                    yield "cell", took
                elif i >= EARLIER:
                    yield f"cell-after-{EARLIER}", took
        finally:
            manager.shutdown_kernel(now=True)


def main() -> None:
    times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(ROUNDS):
        for side, kernel in [("Ours", "lanebook"), ("Theirs", "python3")]:
            for name, took in measure(kernel):
                times[name][side].append(took)
    print(json.dumps({name: {side: statistics.median(all) for side, all in sides.items()} for name, sides in times.items()}))


if __name__ == "__main__":
    main()
