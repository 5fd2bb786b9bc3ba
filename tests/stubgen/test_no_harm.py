"""The stub packages of real clients add few false errors to code that uses them."""

import importlib.metadata

import pytest
from support import stub_harm
from support.external import EXTERNAL, external

pytestmark = [pytest.mark.client, pytest.mark.tooling]


@pytest.fixture(scope="module", params=stub_harm.CLIENTS)
def client(request):
    return request.param


@pytest.fixture(scope="module")
def trial(client, tmp_path_factory):
    installed, folders = stub_harm.CLIENTS[client]
    for name in (installed, *(f"sources/{folder}" for folder in folders)):
        external(name)
    return stub_harm.Trial(client, EXTERNAL, tmp_path_factory.mktemp(client), quick=True)


@pytest.mark.parametrize("checker", stub_harm.CHECKERS)
def test_at_most_30_false_errors_are_added(trial, checker):
    before, _, added = trial.compare(checker)
    assert before, "the checker has read nothing"
    false = [error for error in added if not stub_harm.is_true(error)]
    assert len(false) <= 30, false


def test_the_version_is_the_distributions(trial, client):
    name, folder = {"tvm": "apache-tvm"}.get(client, client), stub_harm.CLIENTS[client][0]
    (distribution,) = importlib.metadata.distributions(name=name, path=[str(external(folder))])
    assert f'\nversion = "{distribution.version}"' in (trial.stubs / "pyproject.toml").read_text()
