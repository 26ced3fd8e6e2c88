"""A stand-in for reading a dataset on the Hub. It answers the calls that huggingface_hub's source makes."""

import hashlib
import json
from urllib.parse import parse_qs, quote, unquote, urlsplit

REPOSITORY = "techpulse/news"
TOKEN = "hf_stand_in"
_PAGE = 3


class ReadableHub:
    """Like the Hub, it sends every download on to another server."""

    def __init__(self, server, storage):
        self.server, self.storage = server, storage
        self.commits, self.refs = {}, {}
        self.is_private = self.is_gated = False
        server.answer = self._answer

    def commit(self, files, ref="main"):
        self.refs[ref] = commit = hashlib.sha1(b"%d" % len(self.commits)).hexdigest()
        self.commits[commit] = {path: each.encode() if isinstance(each, str) else each for path, each in files.items()}
        for path, content in self.commits[commit].items():
            self.storage.put(f"/{commit}/{quote(path)}", content)
        return commit

    def _answer(self, address, headers):
        url, is_known = urlsplit(address), headers["Authorization"] == f"Bearer {TOKEN}"
        if f"/datasets/{REPOSITORY}/" not in f"{url.path}/" or (self.is_private and not is_known):
            return 401, {"X-Error-Code": "RepoNotFound"}
        _, action, revision, *path = map(unquote, (url.path.partition(REPOSITORY)[2] or "/revision/main").split("/"))
        if (commit := self.refs.get(revision, revision)) not in self.commits:
            return 404, {"X-Error-Code": "RevisionNotFound"}
        if action == "revision":
            return 200, {}, json.dumps({"id": REPOSITORY, "sha": commit}).encode()
        if action == "tree":
            return self._tree(url, self.commits[commit], "".join(f"{part}/" for part in path))
        if self.is_gated and not is_known:
            return 401, {"X-Error-Code": "GatedRepo"}
        return 302, {"Location": f"{self.storage.url}/{commit}/{quote('/'.join(path))}?Signature=hunter2"}

    def _tree(self, url, files, folder):
        names = [name for name in files if name.startswith(folder)]
        if folder and not names:
            return 404, {"X-Error-Code": "EntryNotFound"}
        start = int(parse_qs(url.query).get("cursor", [0])[0])
        page = [{"type": "file", "path": name, "size": len(files[name]), "oid": "0"} for name in names[start:][:_PAGE]]
        link = {"Link": f'<{self.server.url}{url.path}?cursor={start + _PAGE}>; rel="next"'}
        return 200, link if names[start + _PAGE :] else {}, json.dumps(page).encode()
