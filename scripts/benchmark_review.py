#!/usr/bin/env python3
"""Times `review` on many notes: opening, its peak memory, and each decision.

    scripts/benchmark_review.py NOTES.jsonl [--notes 1000000] [--per-patient 10] [--vary]

The notes repeat under new ids and dates, in a file in the folder for temporary files.
With --vary, random words stand before each word for smoking, so that no passage is a copy.
"""

import argparse
import http.client
import json
import os
import random
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

DECISIONS = 200
KEYWORD = re.compile(r" (?=\w*(?:smok|tob|cig|nicot|pack|ppd))", re.IGNORECASE)


def write(
    folder: Path, texts: list[str], notes: int, per_patient: int, vary: bool
) -> None:
    pieces = [KEYWORD.split(json.dumps(text)) for text in texts]
    words = sorted(set(re.findall(r"\b[a-z]{4}\b", " ".join(texts[:200]))))
    choose = random.Random(1).choice
    with (folder / "notes.jsonl").open("w") as out:
        for at in range(notes):
            ids = f'"patient_id": "p{at // per_patient}", "note_id": "n{at}"'
            between = f" {choose(words)} {choose(words)} " if vary else " "
            text = between.join(pieces[at % len(texts)])
            out.write(f'{{{ids}, "date": "{2005 + at % 20}-06-01", "text": {text}}}\n')
    patients = range(-(-notes // per_patient))
    rows = "".join(f"p{at},{1940 + at % 50}-01-01\n" for at in patients)
    (folder / "people.csv").write_text("patient_id,birth_date\n" + rows)
    os.sync()


class Page:
    def __init__(self, address: str) -> None:
        parts = urlsplit(address)
        self.connection, self.path = (
            http.client.HTTPConnection(parts.netloc),
            parts.path,
        )

    def ask(self, name: str, body: object) -> Any:
        kind = {"content-type": "application/json"}
        self.connection.request(
            "POST", f"{self.path}api/{name}", json.dumps(body).encode(), kind
        )
        return json.load(self.connection.getresponse())

    def decision_times(self) -> list[float]:
        """Each is all that the page asks between a key and the next note."""
        times, card = [], self.ask("next", "sample")
        for _ in range(DECISIONS):
            started = time.perf_counter()
            decision = {
                "note": card["note"],
                "queue": "sample",
                "reading": card["read"],
            }
            self.ask("decide", decision)
            self.ask("overview", None)
            card = self.ask("next", "sample")
            times.append(1000 * (time.perf_counter() - started))
        return times


def measure(binary: Path, folder: Path) -> None:
    command = [str(binary), "review", "notes.jsonl", "--birth-dates", "people.csv"]
    started = time.perf_counter()
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, text=True
    ) as review:
        try:
            assert review.stdout
            page = Page(review.stdout.readline().strip())
            while "ready" not in page.ask("overview", None):
                time.sleep(0.25)
            print(f"Open after {time.perf_counter() - started:.1f} s")
            times = page.decision_times()
            print(
                f"A decision: median {statistics.median(times):.1f} ms, slowest {max(times):.1f} ms"
            )
            started = time.perf_counter()
            page.ask("patients", {"search": "p12"})
            print(f"A search: {1000 * (time.perf_counter() - started):.0f} ms")
            status = Path(f"/proc/{review.pid}/status").read_text()
            print(
                f"Peak memory: {int(re.findall(r'VmHWM:.*?([0-9]+)', status)[0]) // 1024} MiB"
            )
        finally:
            review.kill()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("source", type=Path, help="JSON Lines with a `text` field")
    parser.add_argument("--notes", type=int, default=1_000_000)
    parser.add_argument("--vary", action="store_true")
    parser.add_argument("--per-patient", type=int, default=10)
    parser.add_argument(
        "--smokestream", type=Path, default="target/release/smokestream"
    )
    args = parser.parse_args()
    with args.source.open(encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), texts, args.notes, args.per_patient, args.vary)
        measure(args.smokestream.resolve(), Path(folder))


if __name__ == "__main__":
    main()
