"""The fields of report.json that the scripts read. docs/report.schema.json describes them all."""

from typing import NotRequired, TypedDict


class Mutant(TypedDict):
    id: str
    file: str
    line: int
    start: int
    end: int
    replacement: str
    description: str
    status: str
    reason: str | None
    cause: NotRequired[str | None]
    killed_by: str | None
    reached_by: int | None
    tests: NotRequired[list[int]]


class Test(TypedDict):
    name: str


class Phase(TypedDict):
    name: str
    seconds: float


class Run(TypedDict):
    sandbox: NotRequired[str]
    phases: list[Phase]


class Gate(TypedDict):
    new: list[str]
    fixed: list[str]
    loosened: list[str]
    caught_before: dict[str, str]


class Report(TypedDict):
    mutants: list[Mutant]
    tests: list[Test]
    notes: list[str]
    gate: Gate
    run: Run
