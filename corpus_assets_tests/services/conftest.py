"""Real services, for `make test-services`, which gives them a network with only loopback."""

import json
import os
import socket
import subprocess
import uuid

import pytest

from corpus_assets.engine import tether
from corpus_assets.store.s3 import S3Error, S3Path, client
from corpus_assets_tests.waiting import eventually

KEY, SECRET = "made-up-key", "made-up-secret"
S3_PORT = 18333


def pytest_runtest_setup():
    if {name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))}:
        pytest.fail("Run these with `make test-services`: Ray and the clients reach outside.")


class S3:
    def __init__(self):
        self.bucket = f"bucket-{uuid.uuid4().hex[:8]}"
        self.url = f"s3://{self.bucket}"

    def write(self, key, content):
        S3Path(self.bucket, key).put(content)

    def read_all(self, prefix):
        folder = S3Path(self.bucket, prefix.strip("/"))
        return {name: (folder / name).read_bytes() for name in folder.listing()}


def _environment():
    return {
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{S3_PORT}",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


@pytest.fixture(scope="session")
def seaweedfs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seaweedfs")
    identity = {"name": "test", "credentials": [{"accessKey": KEY, "secretKey": SECRET}]}
    identity["actions"] = ["Admin", "Read", "List", "Write"]
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command = f"""weed server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -s3
        -s3.port={S3_PORT} -s3.port.iceberg=0 -s3.config=s3.json -master.volumeSizeLimitMB=64
        -volume.max=200 -volume.minFreeSpace=0"""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = tether.start(command.split(), cwd=folder, env=os.environ | _environment(), **quiet)
    yield
    tether.stop(server)


@pytest.fixture
def s3(seaweedfs, monkeypatch):
    for name, value in _environment().items():
        monkeypatch.setenv(name, value)
    bucket = S3()

    def writable():
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            if bucket.bucket not in [each["Name"] for each in client().list_buckets()["Buckets"]]:
                client().create_bucket(Bucket=bucket.bucket)
            bucket.write("probe", b"x")
            S3Path(bucket.bucket, "probe").unlink()
        except (BotoCoreError, ClientError, S3Error):
            return False
        return True

    assert eventually(writable)
    return bucket
