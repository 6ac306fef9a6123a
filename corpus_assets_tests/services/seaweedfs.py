"""A real S3 server on loopback, with made-up keys."""

import json
import os
import subprocess
import uuid
from contextlib import contextmanager

from botocore.exceptions import BotoCoreError, ClientError

from corpus_assets.engine import tether
from corpus_assets.store.s3 import S3Error, S3Path, client
from corpus_assets_tests.waiting import eventually

KEY, SECRET = "made-up-key", "made-up-secret"
S3_PORT = 18333
ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": KEY,
    "AWS_SECRET_ACCESS_KEY": SECRET,
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_ENDPOINT_URL": f"http://127.0.0.1:{S3_PORT}",
    "AWS_EC2_METADATA_DISABLED": "true",
}

# On a busy machine, the server is many times slower without these.
THRIFT = {"GOGC": "400", "GOMAXPROCS": "1"}


@contextmanager
def running(folder):
    identity = {"name": "test", "credentials": [{"accessKey": KEY, "secretKey": SECRET}]}
    identity["actions"] = ["Admin", "Read", "List", "Write"]
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command = f"""weed server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -s3
        -s3.port={S3_PORT} -s3.port.iceberg=0 -s3.config=s3.json -master.volumeSizeLimitMB=64
        -volume.max=400 -volume.minFreeSpace=0"""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = tether.start(
        command.split(), cwd=folder, env=os.environ | ENVIRONMENT | THRIFT, **quiet
    )
    try:
        yield
    finally:
        tether.stop(server)


def new_bucket():
    """Waits until the server takes a write. `ENVIRONMENT` has to be set."""
    bucket = f"bucket-{uuid.uuid4().hex[:8]}"

    def writable():
        try:
            if bucket not in [each["Name"] for each in client().list_buckets()["Buckets"]]:
                client().create_bucket(Bucket=bucket)
            S3Path(bucket, "probe").put(b"x")
            S3Path(bucket, "probe").unlink()
        except (BotoCoreError, ClientError, S3Error):
            return False
        return True

    assert eventually(writable)
    return bucket
