"""Times `flowgate serve` with many jobs and a long history, and prints a Markdown table.

Needs only Python, on Linux. Exits 1 if the overview takes 200 ms or more, or the idle server holds 64 MiB or more.
"""

import argparse
import json
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

MOST_OVERVIEW_MS = 200
MOST_IDLE_MIB = 64
REQUESTS = 20
IDLE_SECONDS = 10
LOG_LINES = 6

TASK = """<task>
  <reader id="rows" type="generate" count="1000"/>
  <writer id="out" type="csv" from="rows" path="out/{number}.csv"/>
</task>"""
JOB = """<job>
  <schedule cron="{minute} {hour} * * *" zone="UTC"/>
  <step id="first" task="../tasks/{number}.xml" retries="3"/>
  <step id="second" task="../tasks/{number}.xml" after="first"/>
  <step id="alert" exec="true" on-failure="first, second"/>
</job>"""


def write_jobs(folder: Path, count: int) -> None:
    # Half a day away, so that no run starts while the server is measured.
    hour = (time.gmtime().tm_hour + 12) % 24
    for kind, name, template in [("tasks", "{}.xml", TASK), ("jobs", "job-{}.xml", JOB)]:
        (folder / kind).mkdir()
        for number in range(count):
            text = template.format(number=number, minute=number % 60, hour=hour)
            (folder / kind / name.format(number)).write_text(text)


def write_history(folder: Path, jobs: int, runs: int) -> None:
    """The jobs take turns over the last 60 days, so that each one's runs lie all over the file."""
    chance, now = random.Random(1), int(time.time() * 1000)
    with closing(sqlite3.connect(folder / ".flowgate/server/history.sqlite")) as database, database:
        for number in range(runs):
            at = now - (runs - number) * 60 * 86_400_000 // runs
            error = "node `rows`: the source cannot be reached" if chance.random() < 0.05 else None
            run = database.execute(
                "INSERT INTO runs (job, status, trigger, date, queued_at, started_at, seconds, rows, error)"
                " VALUES (?, ?, 'schedule', ?, ?, ?, ?, 2000, ?)",
                (f"job-{number % jobs}", "failed" if error else "succeeded", at, at, at, chance.random() * 60, error),
            ).lastrowid
            lines = [(run, line, f"INFO  first/rows: line {line} of the log") for line in range(LOG_LINES)]
            database.executemany("INSERT INTO log_lines VALUES (?, ?, ?)", lines)
        database.execute(
            "INSERT INTO totals SELECT job, status, count(*), sum(rows), 0, max(id), max(started_at)"
            " FROM runs GROUP BY job, status"
        )


def fetch(address: str, token: str, path: str) -> tuple[float, bytes]:
    """The milliseconds from connecting to the last byte, and the body."""
    started = time.perf_counter()
    with closing(HTTPConnection(address)) as connection:
        connection.request("GET", path, headers={"Authorization": f"Bearer {token}"})
        response = connection.getresponse()
        body = response.read()
    if response.status != 200:
        sys.exit(f"{path}: {response.status} {body.decode()}")
    return (time.perf_counter() - started) * 1000, body


def memory_mib(process: int, key: str) -> float:
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(key)) / 1024


def cpu_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(process: int, address: str, token: str, jobs: int) -> bool:
    first, body = fetch(address, token, "/api/overview")
    shown = json.loads(body)["jobs"]
    if len(shown) != jobs or any(job["problems"] or not job["recent"] for job in shown):
        sys.exit(f"the overview is not as expected: {len(shown)} jobs, the first being {shown[:1]}")
    print(f"| First overview, {len(body) / 1e6:.1f} MB | {first:.0f} ms |")
    medians = {}
    for path in ["/api/overview", "/metrics", "/api/runs?status=failed", "/api/jobs/job-0/trends?days=90"]:
        times = [fetch(address, token, path)[0] for _ in range(REQUESTS)]
        medians[path] = statistics.median(times)
        print(f"| `{path}`: median and slowest of {REQUESTS} | {medians[path]:.0f} ms, {max(times):.0f} ms |")
    before = cpu_seconds(process)
    time.sleep(IDLE_SECONDS)
    idle = memory_mib(process, "VmRSS")
    print(f"| Memory when idle after those, and at most | {idle:.0f} MiB, {memory_mib(process, 'VmHWM'):.0f} MiB |")
    print(f"| Share of a core when idle | {(cpu_seconds(process) - before) / IDLE_SECONDS:.1%} |")
    return medians["/api/overview"] < MOST_OVERVIEW_MS and idle < MOST_IDLE_MIB


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flowgate", required=True, help="the release binary")
    parser.add_argument("--jobs", type=int, default=1_000)
    parser.add_argument("--runs", type=int, default=100_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        write_jobs(Path(name), options.jobs)
        token = subprocess.check_output([options.flowgate, "token", "create", name, "bench"], text=True).strip()
        write_history(Path(name), options.jobs, options.runs)
        started = time.perf_counter()
        command = [options.flowgate, "serve", name, "--listen", "127.0.0.1:0", "--quiet"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                address = server.stdout.readline().split("/")[2]
                print(f"| {options.jobs:,} jobs, {options.runs:,} runs | Measured |\n|---|---|")
                print(f"| Start | {time.perf_counter() - started:.2f} s |")
                return 0 if measure(server.pid, address, token, options.jobs) else 1
            finally:
                server.terminate()


if __name__ == "__main__":
    sys.exit(main())
