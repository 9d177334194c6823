"""How long the HTML report of the workload takes to open."""

from __future__ import annotations

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from time import perf_counter

from benchmarks.speed.row import Row


def opening(workload: Path, scratch: Path) -> Iterator[Row]:
    """From disk to the first rows of the trace list, in headless Chromium."""
    from playwright.sync_api import sync_playwright

    report, seconds = scratch / "report.html", []
    command = [sys.executable, "-m", "pytest_procedural", "check", workload, f"--html={report}"]
    subprocess.run(command, cwd=scratch, stdout=subprocess.DEVNULL, check=False)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu", "--disable-quic"]
        )
        for _ in range(5):
            with browser.new_context(offline=True) as context:
                page, start = context.new_page(), perf_counter()
                page.goto(f"{report.as_uri()}#view=traces")
                page.locator("#rows tr").first.wait_for()
                seconds.append(perf_counter() - start)
    size = f"{report.stat().st_size / 1e6:.0f} MB"
    yield "Opening the HTML report", f"{median(seconds):.1f} s, {size}", "", ""
