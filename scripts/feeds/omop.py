"""Runs the manual's commands that load OMOP rows and statuses into PostgreSQL."""

import csv
import json
import os
from pathlib import Path

from .kafka import Kafka
from .postgres import Postgres, postgres, programs
from .processes import run
from .service import FORMER, NEVER, SMOKES, Status, require, service

MANUAL = Path(__file__).parents[2] / "docs/output.md"
# The names, order, types and constraints that CDM 5.4 gives these tables.
TABLES = """
create table observation (
  observation_id integer primary key, person_id integer not null,
  observation_concept_id integer not null, observation_date date not null,
  observation_datetime timestamp, observation_type_concept_id integer not null,
  value_as_number numeric, value_as_string varchar(60), value_as_concept_id integer,
  qualifier_concept_id integer, unit_concept_id integer, provider_id integer,
  visit_occurrence_id integer, visit_detail_id integer, observation_source_value varchar(50),
  observation_source_concept_id integer, unit_source_value varchar(50),
  qualifier_source_value varchar(50), value_source_value varchar(50),
  observation_event_id integer, obs_event_field_concept_id integer);
create table note_nlp (
  note_nlp_id integer primary key, note_id integer not null, section_concept_id integer,
  snippet varchar(250), "offset" varchar(50), lexical_variant varchar(250) not null,
  note_nlp_concept_id integer, note_nlp_source_concept_id integer, nlp_system varchar(250),
  nlp_date date not null, nlp_datetime timestamp, term_exists varchar(1),
  term_temporal varchar(50), term_modifiers varchar(2000));
"""
LONG = 'He smokes "daily"' + "; =é\\" * 120
QUOTED = """smokestream classify note.csv --format omop-note-nlp --quotes --omop-first-id 100 |
  psql -c '\\copy note_nlp from pstdin (format csv, header match)'"""
QUERIES = {
    "select person_id, value_as_concept_id, value_as_number from observation where person_id < 4": "1|45881517|\n1||30\n2|45879404|\n3|45883458|",
    "select term_exists from note_nlp where snippet is null and note_id < 14": "Y\nN\nY",
    "select max(length(snippet)) from note_nlp": "250",
    "select status->>'patient_id', status#>>'{latest,status}' from smoking": 'a"\\,b|past_smoker',
}


def settings(binary: Path, kafka: Kafka, database: Postgres) -> dict[str, str]:
    return {
        "PATH": f"{binary.parent}:{programs()}:{os.environ['PATH']}",
        "PGHOST": "127.0.0.1",
        "PGPORT": str(database.port),
        "PGUSER": "postgres",
        "PGPASSWORD": database.password,
        "PGCLIENTENCODING": "UTF8",
        "SMOKESTREAM_BROKERS": kafka.address,
        "SMOKESTREAM_PREFIX": "smokestream-omop",
        "SMOKESTREAM_NOTES_TOPIC": "omop",
    }


def check(binary: Path, kafka: Kafka, folder: Path) -> None:
    with (folder / "note.csv").open("w", encoding="utf-8", newline="") as out:
        rows = enumerate([SMOKES, NEVER, FORMER, LONG], start=1)
        table = csv.writer(out)
        table.writerow(["note_id", "person_id", "note_date", "note_text"])
        table.writerows([10 + at, at, "2020-01-01", text] for at, text in rows)
    kafka.create("omop")
    note = {
        "patient_id": 'a"\\,b',
        "note_id": "n",
        "date": "2020-01-01",
        "text": FORMER,
    }
    kafka.send("omop", [("", json.dumps(note).encode())])
    blocks = [it.partition("```")[0] for it in MANUAL.read_text().split("```sh\n")[1:]]
    with postgres() as database, service(binary, kafka, folder, "omop") as smokestream:
        smokestream.expect(
            "omop: a status", {'a"\\,b': Status("past_smoker", "2020-01-01", 1)}
        )
        database.execute(TABLES)
        place = {"cwd": folder, "env": settings(binary, kafka, database)}
        # The refresh runs twice, and must leave one row.
        for commands in [*blocks, blocks[-1], QUOTED]:
            run("bash", "-eo", "pipefail", "-c", commands, timeout=300, **place)
        found = {
            it: run(programs() / "psql", "-XAtc", it, timeout=300, **place).strip()
            for it in QUERIES
        }
        require("omop: the tables", QUERIES, found)
