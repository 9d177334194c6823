"""What a journal in a folder adds to a call. `python -m benchmarks.speed.journal` runs it alone."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from time import perf_counter

from pytest_procedural import Guard, Guards

_PACK = Path(__file__).parents[2] / "examples/guard/shop.yaml"
_SAMPLE = 100


def added(scratch: Path) -> Iterator[tuple[str, str, str, str]]:
    """One conversation reads and cancels each order, with a journal and without one in turn."""
    guards = Guards(_PACK, logs=scratch / "journals").open("ada"), Guard(_PACK)
    times: tuple[list[float], list[float]] = [], []
    for number in range(5000):
        read = {"order_id": f"#W{number}"}
        calls = {"get_order_details": read, "cancel_pending_order": {**read, "reason": "late"}}
        for tool, arguments in calls.items():
            for guard, seconds in zip(guards, times, strict=True):
                start = perf_counter()
                guard.admit(tool, arguments).finish({**read, "status": "pending", "x": "x" * 200})
                seconds.append(perf_counter() - start)
        if (messages := 2 * len(times[0])) in (200, 2000, 20_000):
            a, b = (median(seconds[-_SAMPLE:]) * 1e3 for seconds in times)
            name = f"A call with a journal in a folder, after {messages:,} messages"
            yield name, f"{a:.2f} ms", f"{b:.2f} ms", f"{a - b:.2f} ms more"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for row in added(Path(folder)):
            print(*row, sep=" | ")
