#!/usr/bin/env python3
"""Scores smokestream, the 2009 cascade and other tools on the same labelled notes.

    scripts/accuracy.py NAME=FILE[,FILE...]... [--peer 'NAME=COMMAND']...

Rows need `label4`, where any quit is past, since other tools do no date arithmetic. Rows without
it, or marked `ambiguous`, are left out, and a prediction of `smoker` counts as `current_smoker`.
A peer reads JSON Lines notes on standard input and writes one {"label": ...} for each.
"""

import argparse
import json
import shlex
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def run(command: list[str], stdin: str = "") -> str:
    return subprocess.run(
        command, input=stdin, stdout=subprocess.PIPE, encoding="utf-8", check=True
    ).stdout


def scored_rows(files: list[str]) -> list[str]:
    lines = [
        line
        for file in files
        for line in Path(file).read_text("utf-8").split("\n")
        if line
    ]
    rows = zip(lines, map(json.loads, lines), strict=True)
    return [
        line for line, row in rows if row.get("label4") and not row.get("ambiguous")
    ]


def accuracy(ours: str, command: list[str], rows: list[str]) -> float:
    answers = run(command, "\n".join(rows) + "\n").splitlines()
    pairs = [
        json.dumps(
            {
                "gold": json.loads(row)["label4"],
                "predicted": json.loads(answer)["label"],
            }
        )
        for row, answer in zip(rows, answers, strict=True)
    ]
    options = (
        "--gold gold --predicted predicted --score-as smoker=current_smoker --json"
    )
    report = run([ours, "evaluate", "-", *options.split()], "\n".join(pairs))
    return float(json.loads(report)["accuracy"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", nargs="+", metavar="NAME=FILES")
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=COMMAND")
    parser.add_argument("--smokestream", default="target/release/smokestream")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        cascade = ["--lexicon", str(ROOT / "lexicons/en-2009")]
        corpus, model = str(ROOT / "models/en/sentences.jsonl"), f"{folder}/2009.json"
        run(
            [
                args.smokestream,
                "train",
                corpus,
                "--gold",
                "label",
                *cascade,
                "--out",
                model,
            ]
        )
        classify = [args.smokestream, "classify", "--quit-months", "0"]
        tools = {
            "smokestream": classify,
            "2009 cascade": [*classify, *cascade, "--model", model],
        }
        for name, _, command in (peer.partition("=") for peer in args.peer):
            tools[name] = shlex.split(command)

        print("| Set | Rows |", " | ".join(tools), "|")
        print("|---" * (2 + len(tools)) + "|")
        for name, _, files in (named.partition("=") for named in args.sets):
            rows = scored_rows(files.split(","))
            scores = [
                f"{accuracy(args.smokestream, tool, rows):.3f}"
                for tool in tools.values()
            ]
            print(f"| {name} | {len(rows)} |", " | ".join(scores), "|")


if __name__ == "__main__":
    main()
