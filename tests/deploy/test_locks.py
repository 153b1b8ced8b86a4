import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
WANTED = {
    "requirements.lock": PROJECT["project"]["dependencies"],
    "requirements-dev.lock": PROJECT["project"]["dependencies"] + PROJECT["dependency-groups"]["dev"],
}


def pins(lock):
    lines = (line.strip() for line in (ROOT / lock).read_text().splitlines())
    return {line for line in lines if line and not line.startswith("#")}


@pytest.mark.parametrize("lock", WANTED)
def test_the_lock_satisfies_pyproject(lock):
    locked = [(pin.name, str(pin.specifier).removeprefix("==")) for pin in map(Requirement, pins(lock))]
    for wanted in map(Requirement, WANTED[lock]):
        versions = [version for name, version in locked if name == canonicalize_name(wanted.name)]
        assert versions, f"{wanted} is not locked: run `make lock`"
        assert all(version in wanted.specifier for version in versions), f"{wanted}: run `make lock`"


def test_the_tests_run_on_the_versions_that_are_shipped():
    runtime, dev = ({pin.partition(" ;")[0] for pin in pins(lock)} for lock in WANTED)
    assert runtime <= dev


@pytest.mark.parametrize("lock", WANTED)
def test_the_lock_names_no_address_or_path(lock):
    assert "/" not in (ROOT / lock).read_text()
