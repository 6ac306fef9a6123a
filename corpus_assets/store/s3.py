"""An object on S3, with the few methods of `Path` that the store and the readers use."""

import io
import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from corpus_assets.core.errors import CorpusError

READ_AHEAD = 8 * 2**20
# With botocore's backoff, this many attempts outlast an outage of about a minute.
ATTEMPTS = 10
BODY_ATTEMPTS = 3
REQUESTS_AT_ONCE = 16
# Up to this size, the server copies an object in one request.
COPY_BYTES = 2**29
SETTINGS = "CORPUS_S3_SETTINGS"
_connections: list[Mapping[str, Any]] = []
_connecting = threading.Lock()


class Stat(NamedTuple):
    st_size: int
    st_mtime_ns: int
    tag: str = ""


class S3Error(CorpusError):
    """Not an OSError, so that an outage is never recorded as a file that cannot be read."""


class LostRaceError(S3Error):
    """A conditional request failed, because the object was not in the state that it expected."""


@contextmanager
def connected_as(settings: Mapping[str, Any]) -> Iterator[None]:
    """Overrides the environment with the settings of dagster-aws's `S3Resource`. They are passed in
    a variable, so that worker processes get them too."""
    with _connecting:
        _connections.append(settings)
        os.environ[SETTINGS] = json.dumps(settings)
    try:
        yield
    finally:
        with _connecting:  # sensors run in threads of one process, all with the same settings
            _connections.pop()
            if not _connections:
                del os.environ[SETTINGS]


def at_once(request: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """Like `map`, for requests that mostly wait."""
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as threads:
        return list(threads.map(request, items))


def client() -> Any:
    mine = (item for item in os.environ.items() if item[0].startswith(("AWS_", SETTINGS)))
    with _connecting:  # or threads that begin together would each make one
        return _client(tuple(sorted(mine)))


@lru_cache(maxsize=1)
def _client(environment: tuple) -> Any:
    """Keys, region and endpoint come from the environment. The argument is only there so that a
    change to them makes a new client."""
    import boto3
    from botocore import UNSIGNED
    from botocore.config import Config

    settings = json.loads(os.environ.get(SETTINGS, "{}"))
    attempts = int(settings.pop("max_attempts", os.environ.get("AWS_MAX_ATTEMPTS", ATTEMPTS)))
    variables = (os.environ.get(name) for name in ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"))
    endpoint = settings.get("endpoint_url") or next(filter(None, variables), "")
    config = Config(
        retries={"total_max_attempts": max(1, attempts), "mode": "standard"},
        max_pool_connections=2 * REQUESTS_AT_ONCE,
        signature_version=UNSIGNED if settings.pop("use_unsigned_session", False) else None,
        # Other servers than Amazon's refuse checksums sent in chunks. The store has its own.
        request_checksum_calculation="when_required",
        # Aliyun OSS refuses a bucket's name in the path.
        s3={"addressing_style": "virtual"} if ".aliyuncs.com" in endpoint else {},
    )
    session = boto3.session.Session(profile_name=settings.pop("profile_name", None))
    return session.client("s3", config=config, **settings)


@dataclass(frozen=True, order=True)
class S3Path:
    bucket: str
    key: str
    # The object's state when it was listed. Reading through `open` fails if it has changed since.
    listed: Stat | None = field(default=None, compare=False)

    @classmethod
    def parse(cls, url: str) -> "S3Path":
        bucket, _, key = url.removeprefix("s3://").partition("/")
        return cls(bucket, key.strip("/"))

    def __str__(self) -> str:
        return f"s3://{self.bucket}/{self.key}".rstrip("/")

    def __truediv__(self, name: str) -> "S3Path":
        return S3Path(self.bucket, f"{self.key}/{name}".strip("/"))

    @property
    def name(self) -> str:
        return PurePosixPath(self.key).name

    @property
    def parent(self) -> "S3Path":
        return S3Path(self.bucket, self.key.rpartition("/")[0])

    @property
    def _where(self) -> dict[str, str]:
        return {"Bucket": self.bucket, "Key": self.key}

    @contextmanager
    def _errors(self, conditional: bool = False) -> Iterator[None]:
        from boto3.exceptions import Boto3Error
        from botocore.exceptions import BotoCoreError, ClientError

        advice = "Check AWS_ENDPOINT_URL and the keys in the environment, then run this again."
        try:
            yield
        except ClientError as error:
            # Only the error's code is shown, since a server's message may quote the access key.
            code = error.response["Error"].get("Code")
            if code in ("404", "NoSuchKey"):
                raise FileNotFoundError(2, "No such object", str(self)) from None
            if code in ("PreconditionFailed", "ConditionalRequestConflict"):
                raise LostRaceError(f"{self} changed while it was in use. Build again.") from None
            if conditional and code in ("NotImplemented", "501", "OperationNotSupported"):
                raise S3Error(
                    f"The server of {self.bucket} has no conditional writes, which the locks of an "
                    "`output` need. Aliyun OSS is such a server. It can hold the sources, but put "
                    "`output` on a disk or on another server."
                ) from None
            raise S3Error(f"S3 answered {code} for {self}. {advice}") from None
        except (BotoCoreError, Boto3Error) as error:
            raise S3Error(f"Cannot reach {self} ({type(error).__name__}). {advice}") from None

    def stat(self) -> Stat:
        if self.listed:
            return self.listed
        with self._errors():
            head = client().head_object(**self._where)
        return _stat(head["ContentLength"], head)

    def exists(self) -> bool:
        try:
            return bool(self.stat())
        except FileNotFoundError:
            return False

    def read_bytes(self, **options: str) -> bytes:
        return self.read_tagged(**options)[0]

    def read_tagged(self, **options: str) -> tuple[bytes, str]:
        """The object's content and its tag."""
        from botocore.exceptions import BotoCoreError

        # botocore retries a request, but not a body that breaks off.
        with self._errors():
            for _ in range(BODY_ATTEMPTS - 1):
                answer = client().get_object(**self._where, **options)
                with suppress(BotoCoreError):
                    return answer["Body"].read(), answer["ETag"]
            answer = client().get_object(**self._where, **options)
            return answer["Body"].read(), answer["ETag"]

    def open(self, mode: str = "rb") -> io.BufferedReader:
        return io.BufferedReader(self.open_unbuffered(), READ_AHEAD)

    def open_unbuffered(self) -> io.RawIOBase:
        """Each read fetches just the bytes that it asks for."""
        return _Ranges(self, self.stat())

    def put(self, content: bytes, **conditions: str) -> str:
        """Returns the new object's tag."""
        with self._errors(bool(conditions)):
            return client().put_object(**self._where, Body=content, **conditions)["ETag"]

    def copy_from(self, source: "Path | S3Path") -> None:
        from boto3.s3.transfer import TransferConfig

        with self._errors():
            if isinstance(source, Path):
                client().upload_file(str(source), self.bucket, self.key)
            else:
                parts = TransferConfig(COPY_BYTES, multipart_chunksize=COPY_BYTES // 2)
                client().copy(source._where, self.bucket, self.key, Config=parts)

    def unlink(self, missing_ok: bool = True) -> None:
        with self._errors():
            client().delete_object(**self._where)

    def listing(self) -> dict[str, Stat]:
        """Every object below this path, by its relative name."""
        prefix = f"{self.key}/".lstrip("/")
        with self._errors():
            pages = (
                client()
                .get_paginator("list_objects_v2")
                .paginate(Bucket=self.bucket, Prefix=prefix)
            )
            objects = [each for page in pages for each in page.get("Contents", [])]
        named = ((each["Key"].removeprefix(prefix), each) for each in objects)
        return {
            name: _stat(each["Size"], each) for name, each in named if name[-1:] not in ("", "/")
        }


def _stat(size: int, found: dict[str, Any]) -> Stat:
    return Stat(size, int(found["LastModified"].timestamp()) * 10**9, found["ETag"])


class _Ranges(io.RawIOBase):
    def __init__(self, path: S3Path, stat: Stat) -> None:
        self._path, self._stat, self._at = path, stat, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = offset + (0, self._at, self._stat.st_size)[whence]
        return self._at

    def readinto(self, buffer: Any) -> int:
        if (end := min(self._at + len(buffer), self._stat.st_size)) <= self._at:
            return 0
        content = self._path.read_bytes(Range=f"bytes={self._at}-{end - 1}", IfMatch=self._stat.tag)
        buffer[: len(content)] = content
        self._at += len(content)
        return len(content)
