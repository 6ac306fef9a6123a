"""Real services, for `make test-services`, which gives them a network with only loopback."""

import socket

import pytest

from corpus_assets.store.s3 import S3Path
from corpus_assets_tests.services.seaweedfs import ENVIRONMENT, new_bucket, running


def pytest_runtest_setup():
    if {name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))}:
        pytest.fail("Run these with `make test-services`: Ray and the clients reach outside.")


class S3:
    def __init__(self):
        self.bucket = new_bucket()
        self.url = f"s3://{self.bucket}"

    def write(self, key, content):
        S3Path(self.bucket, key).put(content)

    def read_all(self, prefix):
        folder = S3Path(self.bucket, prefix.strip("/"))
        return {name: (folder / name).read_bytes() for name in folder.listing()}


@pytest.fixture(scope="session")
def seaweedfs(tmp_path_factory):
    with running(tmp_path_factory.mktemp("seaweedfs")):
        yield


@pytest.fixture
def s3(seaweedfs, monkeypatch):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    return S3()
