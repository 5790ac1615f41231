"""Runs each sequence of cells.json in a new kernel, through jupyter_client."""

import json
import pathlib
import unittest
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from client import Harness

SEQUENCES = json.loads((pathlib.Path(__file__).parents[2] / "interp/testdata/cells.json").read_text())


def outcome(sequence: dict[str, Any]) -> tuple[str, list[int]]:
    """Returns what the cells print, and which of them fail."""
    kernel, stdout, failing = Harness(), "", []
    try:
        kernel.setUp()
        for i, code in enumerate(sequence["cells"]):
            request = kernel.client.execute(code, stop_on_error=False)
            if 'println("interrupt")' in code:
                kernel.until(request, "stream")
                kernel.manager.interrupt_kernel()
            reply, outputs = kernel.finish(request)
            stdout += "".join(m["content"]["text"] for m in outputs if m["msg_type"] == "stream" and m["content"]["name"] == "stdout")
            if reply["status"] != "ok":
                failing.append(i)
    finally:
        kernel.doCleanups()
    return stdout, failing


class Sequences(unittest.TestCase):
    def test_all(self) -> None:
        self.assertGreaterEqual(len(SEQUENCES), 95)
        with ThreadPoolExecutor(4) as pool:  # most of a client's start is waiting
            for sequence, got in [(s, pool.submit(outcome, s)) for s in SEQUENCES]:
                with self.subTest(sequence["name"]):
                    self.assertEqual(got.result(), (sequence["stdout"], sequence["failing_cells"]))


if __name__ == "__main__":
    unittest.main()
