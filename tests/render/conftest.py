import pytest

from tests.render.screens import SLACK, TELEGRAM


@pytest.fixture(params=[SLACK, TELEGRAM], ids=repr, scope="session")
def screen(request):
    return request.param
