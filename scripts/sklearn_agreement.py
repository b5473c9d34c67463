#!/usr/bin/env python3
"""Check smokestream's SVM, naive Bayes and metrics against scikit-learn on the shipped corpora.

Needs `pip install scikit-learn`. Prints a table, and fails if the two disagree.
"""

import argparse
import importlib
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

# Imported by name so that type checking needs no scikit-learn.
metrics, svm, multiclass, naive_bayes, extraction = (
    importlib.import_module(f"sklearn.{name}")
    for name in (
        "metrics",
        "svm",
        "multiclass",
        "naive_bayes",
        "feature_extraction.text",
    )
)

MODELS = Path(__file__).resolve().parent.parent / "models"
CORPORA = ["en/sentences.jsonl", "en/fields.jsonl", "sv/fields.jsonl"]
WITH_NO_SHIPPED_MODEL = [
    "--language",
    "none",
    "--lexicon",
    str(MODELS.parent / "lexicons/en-2009"),
]
LOWEST_PRECEDENCE_FIRST = [
    "unknown",
    "non_smoker",
    "smoker",
    "past_smoker",
    "current_smoker",
]
SCORE_TOLERANCE = 0.02
METRIC_TOLERANCE = 1e-9
# The model file's weights are rounded, which can reorder rows whose scores nearly tie.
ROC_TOLERANCE = 1e-3

Row = dict[str, Any]


class Smokestream:
    def __init__(self, binary: str, folder: Path) -> None:
        self.binary, self.folder = binary, folder

    def run(self, command: str, files: list[list[Row]], *options: str | Path) -> Any:
        paths = [self.folder / f"{number}.jsonl" for number in range(len(files))]
        for path, rows in zip(paths, files):
            path.write_text(
                "".join(json.dumps(row | {"times": 5}) + "\n" for row in rows)
            )
        common = ["--gold", "label", *WITH_NO_SHIPPED_MODEL, "--json"]
        if command != "evaluate":
            # A row that occurs five times keeps its rare words.
            common += ["--frequency", "times"]
        done = subprocess.run(
            [self.binary, command, *paths, *common, *options],
            capture_output=True,
            check=False,
        )
        if done.returncode != 0:
            sys.exit(done.stderr.decode())
        return json.loads(done.stdout)

    def train(self, rows: list[Row], *options: str) -> tuple[str, Row, list[Row]]:
        """Return the solver's name, the model, and each row's label and features."""
        model, features = self.folder / "model.json", self.folder / "features.jsonl"
        files = ["--out", str(model), "--features", str(features)]
        ((part, summary),) = self.run(
            "train", [rows], "--folds", "0", *files, *options
        ).items()
        examples = [json.loads(line) for line in features.read_bytes().splitlines()]
        return summary["solver"], json.loads(model.read_bytes())[part], examples


def merge(examples: list[Row]) -> tuple[list[tuple[str, ...]], list[str]]:
    """Give each distinct set of features its commonest label, as `train` does."""
    votes: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for example in examples:
        votes[tuple(sorted(example["features"]))][example["label"]] += 1
    return list(votes), [
        max(LOWEST_PRECEDENCE_FIRST, key=v.__getitem__) for v in votes.values()
    ]


def score(model: Row, features: list[str]) -> dict[str, float]:
    rows = [
        model["bias"],
        *(model["weights"][f] for f in features if f in model["weights"]),
    ]
    return dict(zip(model["labels"], map(sum, zip(*rows))))


def metric_gap(tool: Smokestream, gold: list[str], predicted: list[str]) -> float:
    rows = [{"label": label, "guess": guess} for label, guess in zip(gold, predicted)]
    ours = tool.run("evaluate", [rows], "--predicted", "guess")
    theirs = metrics.classification_report(
        gold, predicted, output_dict=True, zero_division=0
    )
    gaps = [ours["accuracy"] - theirs.pop("accuracy")]
    for name, expected in theirs.items():
        found = (
            ours[name.split()[0]] if name.endswith(" avg") else ours["classes"][name]
        )
        pairs = [("precision", "precision"), ("recall", "recall"), ("f1", "f1-score")]
        gaps += [found[our_key] - expected[their_key] for our_key, their_key in pairs]
    return float(max(map(abs, gaps)))


def check(tool: Smokestream, corpus: Path) -> bool:
    rows = [json.loads(line) for line in corpus.read_bytes().splitlines()]
    random.Random(1).shuffle(rows)
    test_rows, train_rows = rows[: len(rows) // 5], rows[len(rows) // 5 :]
    *_, test = tool.train(test_rows, "--sparse")
    solver, model, train = tool.train(train_rows)

    features, labels = merge(train)
    vectors = extraction.CountVectorizer(analyzer=list)
    matrix = vectors.fit_transform(features)
    queries = vectors.transform([example["features"] for example in test])
    reference = multiclass.OneVsRestClassifier(
        svm.SVC(kernel="linear", C=1.0, tol=1e-5)
    )
    reference.fit(matrix, labels)
    theirs = [
        dict(zip(reference.classes_, row))
        for row in reference.decision_function(queries)
    ]
    ours = [score(model, example["features"]) for example in test]

    gold = [example["label"] for example in test]
    predicted = [max(scores, key=scores.__getitem__) for scores in ours]
    same = sum(a == b for a, b in zip(predicted, reference.predict(queries)))
    score_gap = max(
        abs(a[label] - b[label]) for a, b in zip(ours, theirs) for label in a
    )
    gap = metric_gap(tool, gold, predicted)
    agrees = score_gap <= SCORE_TOLERANCE and gap <= METRIC_TOLERANCE
    cells = [corpus.relative_to(MODELS), solver, f"{same} of {len(test)}"]
    cells += [f"{score_gap:.4f}", f"{gap:.0e}"]

    if "field" in rows[0]:
        winners = {
            entry["algorithm"]: entry
            for entry in tool.run("compare", [train_rows, test_rows])["models"]
            if entry.get("bigrams")
            and not entry["frequency"]
            and not entry["selection"]
        }
        area = sum(
            count
            * metrics.roc_auc_score(
                [g == label for g in gold], [s[label] for s in ours]
            )
            for label, count in Counter(gold).items()
        )
        roc_gap = abs(winners["svm"]["roc_area"] - area / len(gold))
        bayes = naive_bayes.MultinomialNB().fit(matrix, labels).score(queries, gold)
        bayes_gap = abs(winners["naive_bayes"]["accuracy"] - bayes)
        agrees = agrees and roc_gap <= ROC_TOLERANCE and bayes_gap <= METRIC_TOLERANCE
        cells += [f"{roc_gap:.0e}", f"{bayes_gap:.0e}"]
    print(*cells, "agrees" if agrees else "DIFFERS", sep=" | ")
    return bool(agrees)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", nargs="?", default="target/release/smokestream")
    binary = parser.parse_args().binary
    print(
        "corpus | solver | same label | largest gap: score | metric | ROC area | naive Bayes"
    )
    with tempfile.TemporaryDirectory() as folder:
        results = [
            check(Smokestream(binary, Path(folder)), MODELS / corpus)
            for corpus in CORPORA
        ]
    sys.exit(0 if results and all(results) else 1)


if __name__ == "__main__":
    main()
