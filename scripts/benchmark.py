#!/usr/bin/env python3
"""Times `classify` and `patients` beside other tools, on the same notes and machine.

    scripts/benchmark.py NOTES.jsonl... [--peer 'NAME=COMMAND']...

A peer reads JSON Lines notes on standard input and writes one {"label": ...} for each.
Rates are notes per CPU second, net of start-up; each figure is the best of --runs.
A rate is of one pass over the notes, since smokestream is quicker on passages that repeat.
"""

import argparse
import json
import os
import platform
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

# It makes a tool load all that it needs.
FIRST_NOTE = "Smoked from 1980 to 1999, and quit in 2005 or 2 years later."
COPIES = 100
NOTES_PER_PATIENT = 10
LONG_NOTES = {
    "ordinary prose": "The wound is clean. He smokes 1 ppd. No fever or chills. ",
    "no full stops": "patient resting comfortably denies tobacco and wants to walk ",
    "all keywords": "smoker smoking tobacco cigarettes ",
    "non-ASCII": "Température 37°C, naïve café 🙂. Ex-smoker ½ ppd. ",
}


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float


@dataclass(frozen=True)
class Bench:
    ours: str
    runs: int
    folder: Path

    def once(self, command: Sequence[str], notes: Path) -> Cost:
        out, log = self.folder / "out", self.folder / "log"
        with notes.open("rb") as source, out.open("wb") as sink, log.open("wb") as told:
            started = time.perf_counter()
            child = subprocess.Popen(command, stdin=source, stdout=sink, stderr=told)
            _, status, usage = os.wait4(child.pid, 0)
            wall = time.perf_counter() - started
        if status != 0:
            sys.exit(f"{shlex.join(command)} failed:\n{log.read_text()}")
        return Cost(usage.ru_utime + usage.ru_stime, wall)

    def best(self, command: Sequence[str], notes: Path) -> Cost:
        costs = [self.once(command, notes) for _ in range(self.runs)]
        return Cost(min(cost.cpu for cost in costs), min(cost.wall for cost in costs))

    def mebibytes(self, command: Sequence[str], notes: Path) -> float:
        """By GNU time, since a child of this process would start with this process's peak."""
        report = self.folder / "memory"
        self.once(["time", "--format=%M", f"--output={report}", *command], notes)
        return int(report.read_text()) / 1024

    def write(self, texts: Sequence[str], copies: int) -> Path:
        """Each copy gets ids of its own, so that `patients` has as much to count."""
        path = self.folder / "notes.jsonl"
        encoded = [json.dumps(text, ensure_ascii=False) for text in texts]
        with path.open("w", encoding="utf-8") as out:
            for number in range(len(texts) * copies):
                ids = f'"patient_id": "p{number // NOTES_PER_PATIENT}", "note_id": "n{number}"'
                out.write(f'{{{ids}, "text": {encoded[number % len(texts)]}}}\n')
        return path

    def rate(
        self, command: Sequence[str], texts: Sequence[str]
    ) -> tuple[float, list[str]]:
        """Notes per CPU second, and the label of each text."""
        start_up = self.best(command, self.write([FIRST_NOTE], 1)).cpu
        cost = self.best(command, self.write([*texts, FIRST_NOTE], 1))
        lines = (self.folder / "out").read_text(encoding="utf-8").splitlines()
        labels = [json.loads(line)["label"] for line in lines[:-1]]
        if len(labels) != len(texts):
            sys.exit(
                f"{shlex.join(command)} labelled {len(labels)} of {len(texts)} notes"
            )
        return len(texts) / (cost.cpu - start_up), labels

    def command(self, name: str, threads: int) -> list[str]:
        return [self.ours, name, "--threads", str(threads)]


def against_peers(
    bench: Bench, texts: Sequence[str], peers: dict[str, list[str]]
) -> None:
    ours, our_labels = bench.rate(bench.command("classify", 1), texts)
    print(f"  {'smokestream':<14}{ours:>10,.0f} notes per CPU second")
    for name, command in peers.items():
        theirs, labels = bench.rate(command, texts)
        same = sum(a == b for a, b in zip(labels, our_labels, strict=True)) / len(
            labels
        )
        print(
            f"  {name:<14}{theirs:>10,.0f}  we are {ours / theirs:,.1f}x; same label: {same:.1%}"
        )


def on_two_cores(bench: Bench, texts: Sequence[str]) -> None:
    notes = bench.write(texts, COPIES)
    first_core = str(min(os.sched_getaffinity(0)))
    for name in ["classify", "patients"]:
        one = bench.best(
            ["taskset", "-c", first_core, *bench.command(name, 1)], notes
        ).wall
        alone = (bench.folder / "out").read_bytes()
        two = bench.best(bench.command(name, 2), notes).wall
        if (bench.folder / "out").read_bytes() != alone:
            sys.exit(f"{name} gave other output on two threads")
        print(
            f"  {name:<10}{one:.2f} s on one core, {two:.2f} s on two: {one / two:.2f}x"
        )


def tenfold(bench: Bench, title: str, write: Callable[[int], Path]) -> None:
    command = bench.command("classify", 1)
    start_up = bench.best(command, bench.write(["Smoker."], 1)).cpu
    seconds, memory = [], []
    for notes in map(write, [1, 10]):
        seconds.append(bench.best(command, notes).cpu - start_up)
        memory.append(f"{bench.mebibytes(command, notes):.0f}")
    growth = f"{seconds[1] / seconds[0]:.1f}x the time ({seconds[1]:.2f} s)"
    print(f"  {title:<30}{growth}, {' to '.join(memory)} MiB")


def growth(bench: Bench, texts: Sequence[str]) -> None:
    tenfold(bench, "notes", lambda times: bench.write(texts, times * COPIES // 10))
    for title, phrase in LONG_NOTES.items():
        note = phrase * (500_000 // len(phrase.encode()))

        def lengthened(times: int, note: str = note) -> Path:
            return bench.write([note * times], 4)

        tenfold(bench, f"500 kB note, {title}", lengthened)


def machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    cpu = next(
        (line.partition(": ")[2] for line in lines if "model name" in line), "CPU"
    )
    cores = len(os.sched_getaffinity(0))
    return f"{cpu}, {cores} cores, {platform.system()}, load {os.getloadavg()[0]:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "notes", nargs="+", type=Path, help="JSON Lines with a `text` field"
    )
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=COMMAND")
    parser.add_argument("--smokestream", default="target/release/smokestream")
    parser.add_argument("--runs", type=int, default=15)
    args = parser.parse_args()
    named = [peer.partition("=") for peer in args.peer]
    peers = {name: shlex.split(command) for name, _, command in named}

    print(f"{machine()}; best of {args.runs}")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args.smokestream, args.runs, Path(folder))
        files = [path.read_text(encoding="utf-8").split("\n") for path in args.notes]
        corpora = [
            [json.loads(line)["text"] for line in lines if line] for lines in files
        ]
        for path, texts in zip(args.notes, corpora, strict=True):
            print(f"{path.name}, {len(texts):,} notes")
            against_peers(bench, texts, peers)
        print("Two cores")
        on_two_cores(bench, corpora[0])
        print("Ten times as much")
        growth(bench, corpora[0])
        start_up = bench.best([bench.ours, "classify"], bench.write(["Smoker."], 1))
        print(f"Start-up and one note: {start_up.wall * 1000:.0f} ms")


if __name__ == "__main__":
    main()
