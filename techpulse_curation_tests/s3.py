"""An S3 server on loopback. A test asks for `s3_bucket`."""

import logging
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pytest

from techpulse_curation_tests.servers import MINIO, S3_KEYS, minio


@dataclass(frozen=True)
class Bucket:
    name: str
    client: Any
    """boto3's."""

    def uri(self, key=""):
        return f"s3://{self.name}/{key}"

    def put(self, key, content):
        self.client.put_object(Bucket=self.name, Key=key, Body=content)
        return self.uri(key)


@contextmanager
def _moto():
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    yield "http://{}:{}".format(*server.get_host_and_port())
    server.stop()


@pytest.fixture(scope="session")
def s3_client(tmp_path_factory):
    """Points every S3 client at the server, including those of processes that start later."""
    import boto3

    with minio(MINIO) if MINIO else _moto() as endpoint, pytest.MonkeyPatch.context() as patch:
        settings = {"AWS_ENDPOINT_URL": endpoint, "XDG_STATE_HOME": str(tmp_path_factory.mktemp("state"))}
        for name, value in (S3_KEYS | settings).items():
            patch.setenv(name, value)
        yield boto3.Session().client("s3")


@pytest.fixture
def s3_bucket(s3_client):
    """A new, empty bucket."""
    bucket = Bucket(f"test-{uuid.uuid4().hex[:12]}", s3_client)
    s3_client.create_bucket(Bucket=bucket.name)
    return bucket
