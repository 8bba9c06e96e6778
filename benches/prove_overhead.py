#!/usr/bin/env python3
"""Times `unweaken prove`, and says how much of it is spent outside the sandboxed runs.

Usage: benches/prove_overhead.py REPEATS BINARY [ARGUMENTS OF PROVE...]
"""

import json
import statistics
import subprocess
import sys
import time


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds in all, and seconds outside the runs."""
    started = time.perf_counter()
    finished = subprocess.run(command, capture_output=True, check=False)
    total = time.perf_counter() - started
    report = json.loads(finished.stdout)
    if report["verdict"] == "error":
        sys.exit(report["error"])
    return total, total - sum(run["milliseconds"] for run in report["proof"]["runs"]) / 1000


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    repeats, binary, *arguments = sys.argv[1:]
    samples = [measure([binary, "prove", "--format=json", *arguments]) for _ in range(int(repeats))]
    for label, seconds in zip(["in all", "outside the runs"], zip(*samples)):
        print(f"{label}: median {statistics.median(seconds):.2f} s, most {max(seconds):.2f} s")


if __name__ == "__main__":
    main()
