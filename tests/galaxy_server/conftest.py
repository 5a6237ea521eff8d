import os

import pytest
from histories import History

from local.client import connect_single_user


@pytest.fixture(scope="session")
def client():
    """A user of the Galaxy that scripts/local_galaxy.py started."""
    return connect_single_user(os.environ["GALAXY_URL"])[0]


@pytest.fixture
def history(client):
    return History.create(client)
