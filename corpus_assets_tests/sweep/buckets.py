"""An output on a real S3 server, whose requests can fail, or succeed and then time out."""

import hashlib
import os
from contextlib import contextmanager
from functools import cache
from unittest import mock

from botocore.exceptions import EndpointConnectionError, ReadTimeoutError

from corpus_assets.store import s3
from corpus_assets.store.s3 import S3Path


@cache
def _client_with(attempts):
    with mock.patch.dict(os.environ, AWS_MAX_ATTEMPTS=str(attempts)):
        return s3.client()


class Bucket:
    # Nothing on S3 awaits a sync, so stopping at a request leaves what failing from it onward does.
    modes = ("once", "onward", "done, then timed out", "done, then timed out, and retried")
    has_marker = True

    def __init__(self, bucket):
        self.folder = S3Path(bucket, "out")
        self.output, self._by_tag = str(self.folder), {}

    def files(self):
        found = {}
        for name, stat in self.folder.listing().items():
            if stat.tag not in self._by_tag:
                self._by_tag[stat.tag] = (self.folder / name).read_bytes()
            found[name] = self._by_tag[stat.tag]
        return found

    save = files

    def write(self, name, content):
        (self.folder / name).put(content)

    def restore(self, image):
        present = self.folder.listing()
        for name in present.keys() - image.keys():
            (self.folder / name).unlink()
        # As a build would have written them: each file before what lists it.
        for name in sorted(image, key=lambda name: name.endswith(".json")):
            tag = f'"{hashlib.md5(image[name]).hexdigest()}"'
            if name not in present or present[name].tag != tag:
                self.write(name, image[name])

    @contextmanager
    def failing(self, mode, at, done):
        def before_send(request, **_):
            if mode.startswith("done") and request.method in ("GET", "HEAD"):
                return
            done.append(f"{request.method} {request.url.partition('/out')[2][:90]}")
            if len(done) == at and mode.startswith("done"):
                failing._endpoint.http_session.send(request)
                raise ReadTimeoutError(endpoint_url=request.url)
            if len(done) == at or (mode == "onward" and len(done) > at):
                raise EndpointConnectionError(endpoint_url=request.url)

        failing = _client_with(attempts=2 if "retried" in mode else 1)
        failing.meta.events.register("before-send.s3", before_send)
        try:
            with mock.patch.object(s3, "client", lambda: failing):
                yield
        finally:
            failing.meta.events.unregister("before-send.s3", before_send)
