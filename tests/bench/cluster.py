"""Measures a pool of agents on this machine, with Temporal's development server, and prints a Markdown table."""

import argparse
import os
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

TEMPORAL = Path(__file__).resolve().parent.parent / "servers" / "temporal.sh"
STEPS = 20
JOBS = 200
SUBMITTERS = 8
PARTS = 8
RATE = 10_000
TASK = """<task><param name="rows" default="1"/><param name="rate" default="1000000"/><param name="out" default="out"/>
<reader id="in" type="generate" count="${rows}" rate="${rate}"/>
<writer id="out" type="csv" from="in" path="${out}.csv"/></task>"""


@dataclass(frozen=True)
class Bench:
    cluster: Path
    folder: Path

    @contextmanager
    def background(self, command: list[str], ready: str) -> Iterator[int]:
        """Gives the id of a process that has printed `ready`."""
        with tempfile.NamedTemporaryFile("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
            try:
                while ready not in (printed := Path(log.name).read_text()):
                    if process.poll() is not None:
                        raise SystemExit(f"{command[0]} has ended:\n{printed}")
                    time.sleep(0.05)
                yield process.pid
            finally:
                process.kill()

    @contextmanager
    def agents(self, pool: str, count: int, slots: int) -> Iterator[list[int]]:
        command = [str(self.cluster), "agent", "--pool", pool, "--slots", str(slots)]
        with ExitStack() as stack:
            yield [stack.enter_context(self.background(command, "has joined")) for _ in range(count)]

    def seconds(self, pool: str | None, *arguments: str) -> float:
        """Times a run on a pool, or with none on this machine."""
        local = [str(self.cluster.with_name("flowgate")), "run"]
        command = [str(self.cluster), "submit", "--pool", pool] if pool else local
        started = time.perf_counter()
        subprocess.run([*command, "--quiet", *arguments], cwd=self.folder, check=True)
        return time.perf_counter() - started

    def added(self, pool: str, file: str, runs: int) -> float:
        on_pool = statistics.median(self.seconds(pool, file) for _ in range(runs))
        return on_pool - statistics.median(self.seconds(None, file) for _ in range(runs))


def resident_mib(process: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process)])) / 1024


def small_jobs(bench: Bench) -> Iterator[tuple[str, str]]:
    steps = (f'<step id="s{n}" task="task.xml" after="s{n - 1}"/>' for n in range(1, STEPS))
    (bench.folder / "chain.xml").write_text(f'<job><step id="s0" task="task.xml"/>{"".join(steps)}</job>')
    for job in range(JOBS):
        (bench.folder / f"job{job}.xml").write_text('<job><step id="s" task="task.xml"/></job>')

    with bench.agents("small", 3, 2) as agents:
        time.sleep(2)
        yield "An idle agent's memory", f"{max(map(resident_mib, agents)):.0f} MiB"
        yield "Added to one task", f"{bench.added('small', 'task.xml', 9):.2f} s"
        yield f"Added to each step of a chain of {STEPS}", f"{bench.added('small', 'chain.xml', 3) / STEPS:.2f} s"
        started = time.perf_counter()
        with ThreadPoolExecutor(SUBMITTERS) as submitters:
            list(submitters.map(lambda job: bench.seconds("small", f"job{job}.xml", f"-pout={job}"), range(JOBS)))
        yield "Jobs of one small step a minute, on 3 agents", f"{JOBS * 60 / (time.perf_counter() - started):,.0f}"
        yield f"An idle agent's memory after {JOBS} jobs", f"{max(map(resident_mib, agents)):.0f} MiB"


def scaling(bench: Bench, work_seconds: int) -> Iterator[tuple[str, str]]:
    rows, alone = work_seconds * RATE, 0.0
    for count in (1, 2, 4, 8):
        with bench.agents(f"of{count}", count, 1):
            seconds = bench.seconds(
                f"of{count}", "task.xml", f"--partitions={PARTS}", f"-prows={rows}", f"-prate={RATE}"
            )
        if (bench.folder / "out.csv").read_text().split()[1:] != [str(n) for n in range(rows)]:
            raise SystemExit(f"{count} agents wrote other rows")
        alone = alone or seconds
        yield (
            f"{PARTS} rate-limited parts, agents: {count}",
            f"{seconds:.1f} s, {alone / seconds / count:.0%} of linear",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cluster", required=True, type=Path, help="the release binary, with flowgate beside it")
    parser.add_argument("--work", type=int, default=40, help="the seconds that one agent needs for all the parts")
    options = parser.parse_args()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    for name in [name for name in os.environ if name.startswith("TEMPORAL_")]:
        del os.environ[name]
    os.environ.update(TEMPORAL_ADDRESS=f"127.0.0.1:{port}", TEMPORAL_CONFIG_FILE=os.devnull)

    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.cluster.resolve(), Path(folder))
        (bench.folder / "task.xml").write_text(TASK)
        with bench.background([str(TEMPORAL), str(port)], f":{port}"):
            print("| Figure | Measured |\n|---|---|")
            for figures in (small_jobs(bench), scaling(bench, options.work)):
                for figure, value in figures:
                    print(f"| {figure} | {value} |", flush=True)


if __name__ == "__main__":
    main()
