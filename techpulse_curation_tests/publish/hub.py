"""A stand-in for one dataset repository on the Hub. It answers the calls that huggingface_hub's source makes."""

import base64
import hashlib
import json
from urllib.parse import urlsplit

REPOSITORY = "techpulse/news"
TOKEN = "hf_stand_in"


class Hub:
    def __init__(self):
        self.address = None
        self.private = None
        """None until the repository exists."""
        self.files = {".gitattributes": b""}
        self.commits = 0
        self.history = []
        """For each commit, how many files it touched and whether the checksums were there afterwards."""
        self.objects = {}
        self.uploads = 0
        self.uploads_allowed = float("inf")

    @property
    def head(self):
        return f"{self.commits:040x}"

    def __call__(self, method, path, headers, body):
        path = urlsplit(path).path
        if path.startswith("/objects/"):
            return self._upload(path.removeprefix("/objects/"), body)
        if headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {"error": "Invalid credentials in Authorization header"}
        if path == "/api/repos/create":
            return self._create(json.loads(body))
        if path == "/api/validate-yaml":
            return 200, {"errors": [], "warnings": []}
        if self.private is None or REPOSITORY not in path:
            return 404, {"error": "Repository not found"}, {"X-Error-Code": "RepoNotFound"}
        match path.partition(REPOSITORY)[2].split("/"):
            case [""] | ["", "revision", _]:
                siblings = [{"rfilename": name} for name in self.files]
                return 200, {"id": REPOSITORY, "sha": self.head, "private": self.private, "siblings": siblings}
            case ["", "resolve", _, name]:
                return 200, self.files[name], {"X-Repo-Commit": self.head, "ETag": f'"{self._oid(name)}"'}
            case ["", "preupload", "main"]:
                return 200, {"files": [self._mode(file["path"]) for file in json.loads(body)["files"]]}
            case [".git", "info", "lfs", "objects", "batch"]:
                return 200, {"transfer": "basic", "objects": [self._action(o) for o in json.loads(body)["objects"]]}
            case ["", "commit", "main"]:
                return self._commit([json.loads(line) for line in body.splitlines()])
        return 404, {"error": f"the stand-in does not know {method} {path}"}

    def _create(self, request):
        url = {"url": f"{self.address}/datasets/{REPOSITORY}"}
        if self.private is not None:
            return 409, url
        self.private = request.get("private") or request.get("visibility") == "private"
        return 200, url

    def _is_large(self, name):
        return name.endswith((".bin", ".parquet"))

    def _oid(self, name):
        content = self.files[name]
        if self._is_large(name):
            return hashlib.sha256(content).hexdigest()
        return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()

    def _mode(self, name):
        mode = {"path": name, "uploadMode": "lfs" if self._is_large(name) else "regular", "shouldIgnore": False}
        return mode | ({"oid": self._oid(name)} if name in self.files else {})

    def _action(self, wanted):
        upload = {"actions": {"upload": {"href": f"{self.address}/objects/{wanted['oid']}"}}}
        return wanted if wanted["oid"] in self.objects else wanted | upload

    def _upload(self, oid, content):
        if self.uploads >= self.uploads_allowed or hashlib.sha256(content).hexdigest() != oid:
            return 400, {"error": "the upload broke off"}
        self.objects[oid] = content
        self.uploads += 1
        return 200, {}

    def _commit(self, lines):
        if lines[0]["value"].get("parentCommit") != self.head:
            return 412, {"error": "A commit has happened since"}
        for line in lines[1:]:
            value = line["value"]
            if line["key"] == "deletedFile":
                del self.files[value["path"]]
            else:
                large = line["key"] == "lfsFile"
                self.files[value["path"]] = self.objects[value["oid"]] if large else base64.b64decode(value["content"])
        self.commits += 1
        self.history.append((len(lines) - 1, "SHA256SUMS" in self.files))
        return 200, {"commitUrl": f"{self.address}/datasets/{REPOSITORY}/commit/{self.head}", "commitOid": self.head}
