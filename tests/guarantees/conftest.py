import uuid
from pathlib import Path

import pytest
from scenes import Flags, Servers, add_to_path


@pytest.fixture
def servers(cluster):
    return Servers(cluster)


@pytest.fixture
def hdfs_folder(servers):
    folder = f"/tmp/test-{uuid.uuid4().hex}"
    servers.mkdir(folder)
    yield folder
    servers.delete(folder)


@pytest.fixture
def servers_of_lab(lab, request):
    """None on the embedded engine."""
    return request.getfixturevalue("servers") if lab.engine == "hadoop" else None


@pytest.fixture
def flags(lab, servers_of_lab, tmp_path_factory, request):
    """Also lets `lab` find the module `troubled_jobs`."""
    add_to_path(lab, Path(__file__).parent)
    if servers_of_lab:
        return Flags(request.getfixturevalue("hdfs_folder"), servers_of_lab)
    return Flags(tmp_path_factory.mktemp("flags"))
