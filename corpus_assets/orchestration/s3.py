"""The S3 client, from dagster-aws. Keys, region and endpoint come from the environment."""

import os
from typing import Any

from dagster_aws.s3 import S3Resource

# With botocore's backoff, that rides out about a minute without S3.
ATTEMPTS = 10


def s3_client() -> Any:
    attempts = int(os.environ.get("AWS_MAX_ATTEMPTS", ATTEMPTS))
    return S3Resource(max_attempts=attempts).get_client()
