"""Whether this process runs inside AWS. No address is asked, and credentials say nothing, since laptops have them."""

import os
from contextlib import suppress
from pathlib import Path

# Set by ECS, Fargate, Batch, Lambda, CodeBuild and CloudShell.
_MARKERS = ("AWS_EXECUTION_ENV", "ECS_CONTAINER_METADATA_URI", "ECS_CONTAINER_METADATA_URI_V4", "AWS_BATCH_JOB_ID")
# EKS mounts a pod's token under its own name.
_TOKEN_FILES = ("AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE")
VENDOR_FILE = Path("/sys/class/dmi/id/sys_vendor")


def is_inside_aws() -> bool:
    if any(map(os.environ.get, _MARKERS)) or any("eks.amazonaws.com/" in os.getenv(each, "") for each in _TOKEN_FILES):
        return True
    with suppress(OSError):
        return VENDOR_FILE.read_bytes().strip() == b"Amazon EC2"
    return False
