"""Requests to S3. The credentials, the region and any other endpoint come from AWS's usual settings."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from botocore.config import Config
from botocore.exceptions import (
    BotoCoreError,
    ClientError,
    HTTPClientError,
    IncompleteReadError,
    NoCredentialsError,
)
from botocore.exceptions import ConnectionError as NoConnectionError
from botocore.session import get_session

from techpulse_curation.errors import MissingInput, PassingFault, UserError, one_line

ATTEMPTS = 5
CONNECTIONS = 16

_LOCATION = re.compile(r"s3://(?P<bucket>[A-Za-z0-9][\w.-]*)(?P<prefix>/.*)?", re.IGNORECASE | re.ASCII)
_CONFLICT = "ConditionalRequestConflict"


class Denied(UserError, PermissionError):
    """Also the error that a local folder gives, for code that can do without writing."""


def split_location(location: str) -> tuple[str, str]:
    """The bucket, and the prefix with a slash after each of its parts."""
    if "@" in location.split("/")[2] or re.match(r"s3://[^/]*:.*@", location, re.IGNORECASE):
        raise UserError("give S3 credentials in AWS's usual settings, not in the location")
    parts = _LOCATION.fullmatch(location)
    if parts is None:
        raise UserError(f"{location} names no bucket; write s3://BUCKET/PREFIX, and set AWS_ENDPOINT_URL for a server")
    return parts["bucket"], "".join(f"{part}/" for part in (parts["prefix"] or "").split("/") if part)


def client() -> Any:
    """The one client. It is slow to make, so it is kept until AWS's settings change. A forked child makes its own."""
    return _client(os.getpid(), *sorted(item for item in os.environ.items() if item[0].startswith("AWS_")))


@lru_cache(maxsize=1)
def _client(*_: object) -> Any:
    session = get_session()
    retries = {"mode": "standard", "total_max_attempts": session.get_config_variable("max_attempts") or ATTEMPTS}
    try:
        return session.create_client(
            "s3", config=Config(retries=retries, connect_timeout=10, max_pool_connections=CONNECTIONS)
        )
    except (BotoCoreError, ValueError) as error:
        raise UserError(f"AWS's settings are not usable: {error}") from error


def request(operation: str, bucket: str, **arguments: Any) -> dict[str, Any]:
    """One call, with its body read. botocore retries all passing faults but a body cut short and a write conflict."""
    with explained(f"s3://{bucket}/{arguments.get('Key') or arguments.get('Prefix', '')}"):
        attempt = 1
        while True:
            response = None
            try:
                response = getattr(client(), operation)(Bucket=bucket, **arguments)
                return response | {"Body": response["Body"].read()} if "Body" in response else response
            except (ClientError, HTTPClientError, IncompleteReadError) as error:
                if attempt == ATTEMPTS or not (response or _code(error) == _CONFLICT):
                    raise
            time.sleep(0.05 * 2**attempt)
            attempt += 1


def pages(bucket: str, prefix: str, **options: Any) -> Iterator[dict[str, Any]]:
    """A listing, in the order of its keys. Nothing is cached, so it shows what other machines have written."""
    while True:
        page = request("list_objects_v2", bucket, Prefix=prefix, **options)
        yield page
        if not page["IsTruncated"]:
            return
        options["ContinuationToken"] = page["NextContinuationToken"]


def objects(bucket: str, prefix: str) -> Iterator[dict[str, Any]]:
    return (entry for page in pages(bucket, prefix) for entry in page.get("Contents", ()))


@contextmanager
def explained(location: str) -> Iterator[None]:
    """Turns botocore's errors into those of a local folder, or into one line for the user."""
    try:
        yield
    except ClientError as error:
        raise _explain(error, location) from error
    except NoCredentialsError as error:
        raise UserError(f"there are no AWS credentials for {location}; set AWS_PROFILE or AWS_ACCESS_KEY_ID") from error
    except (NoConnectionError, HTTPClientError, IncompleteReadError) as error:
        raise PassingFault(f"cannot reach {location}: {one_line(error)}") from error
    except BotoCoreError as error:
        raise UserError(f"cannot use {location}: {one_line(error)}") from error


def _explain(error: ClientError, location: str) -> BaseException:
    code, status = _code(error), error.response["ResponseMetadata"].get("HTTPStatusCode", 0)
    cause = f"{error.operation_name}: {code}"
    if code == "NoSuchBucket":
        return MissingInput(f"there is no {location}: the bucket {location.split('/')[2]} does not exist")
    if code == "NoSuchKey":
        return FileNotFoundError(f"there is no {location}")
    if code == "PreconditionFailed":
        return FileExistsError(f"another writer has written {location}")
    if code == "InvalidRange":
        return EOFError(f"{location} is too short")
    if status in (401, 403):
        return Denied(f"access to {location} is denied ({cause}); check the AWS credentials and their policy")
    if status >= 500 or status == 429 or code in (_CONFLICT, "RequestTimeout"):
        return PassingFault(f"S3 keeps failing on {location} ({cause}); run again")
    return UserError(f"S3 refuses {location}: {one_line(error)}")


def _code(error: Exception) -> str:
    return str(error.response["Error"].get("Code")) if isinstance(error, ClientError) else ""
