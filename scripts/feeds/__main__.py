"""Runs the chosen checks on one broker, and reports each."""

import os
import shutil
import signal
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from . import avro, debezium, hl7, omop
from .kafka import broker
from .processes import Failure

CHECKS = {
    "hl7": hl7.check,
    "avro": avro.check,
    "debezium": debezium.check,
    "omop": omop.check,
}
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


def leave(number: int, _frame: object) -> None:
    """Unwinds, which stops every server. A second signal must not cut that short."""
    for each in SIGNALS:
        signal.signal(each, lambda *_: None)
    sys.exit(128 + number)


def main(arguments: list[str]) -> int:
    if (
        not arguments
        or arguments[0].startswith("-")
        or set(arguments[1:]) - set(CHECKS)
    ):
        print(
            "Usage: scripts/check-feeds BINARY [hl7] [avro] [debezium] [omop]",
            file=sys.stderr,
        )
        return 2
    if not (found := shutil.which(arguments[0])):
        raise Failure(f"{arguments[0]} is not a program")
    binary = Path(found).absolute()
    for number in SIGNALS:
        signal.signal(number, leave)
    # The caller's settings must not lead a program anywhere else.
    for name in list(os.environ):
        if name.startswith(("SMOKESTREAM_", "PG")):
            del os.environ[name]
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = "127.0.0.1"

    status = 0
    with (
        TemporaryDirectory(prefix="smokestream-feeds-") as folder,
        broker(Path(folder)) as kafka,
    ):
        for name in dict.fromkeys(arguments[1:] or CHECKS):
            start = time.monotonic()
            try:
                CHECKS[name](binary, kafka, Path(folder))
                print(f"{name} passed in {time.monotonic() - start:.0f} s", flush=True)
            except Failure as failure:
                logs = getattr(failure, "__notes__", [])
                print(f"{name} FAILED: {failure}", *logs, sep="\n", file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except Failure as error:
        sys.exit(f"scripts/check-feeds: {error}")
