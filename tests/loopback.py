"""A small Hugging Face hub and GitHub on loopback, for the real clients to talk to."""

import base64
import hashlib
import json
import os
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import yaml

TOKEN = "hf_loopback"
LICENCES = {"mit", "cc-by-sa-3.0", "cc-by-sa-4.0", "other"}
_REPO = r"(?P<repo>[\w.-]+/[\w.-]+)"
_API = rf"/api/(?P<kind>model|dataset)s/{_REPO}"
_WEB = rf"/(?:(?P<kind>dataset)s/)?{_REPO}"
ROUTES = [
    ("GET", r"/github/(?P<path>.+)", "github"),
    ("POST", r"/api/repos/create", "create"),
    ("POST", r"/api/validate-yaml", "validate"),
    ("PUT", r"/lfs/(?P<oid>\w+)", "store"),
    ("POST", rf"{_API}/preupload/.+", "preupload"),
    ("POST", rf"{_API}/commit/.+", "commit"),
    ("POST", rf"{_API}/paths-info/(?P<revision>[^/]+)", "paths"),
    ("GET", rf"{_API}/tree/(?P<revision>[^/]+)(?:/(?P<path>.*))?", "tree"),
    ("GET", rf"{_API}(?:/revision/(?P<revision>.+))?", "info"),
    ("POST", rf"{_WEB}\.git/info/lfs/objects/batch", "batch"),
    ("GET", rf"{_WEB}/resolve/(?P<revision>[^/]+)/(?P<path>.+)", "resolve"),
]


class Refusal(Exception):
    pass


@dataclass
class Repo:
    private: bool = False
    commits: dict = field(default_factory=dict)

    def commit(self, files):
        sha = hashlib.sha1(os.urandom(8)).hexdigest()
        self.commits[sha] = files
        return sha

    @property
    def files(self):
        return [*self.commits.values()][-1]


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.objects, self.github, self.requests = {}, {}, {}, []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def add(self, name, files, kind="model", private=False):
        return self.repos.setdefault((kind, name), Repo(private)).commit(files)

    def environment(self, home):
        """To be set before huggingface_hub is imported. The clients then know no other host."""
        return {
            "HF_ENDPOINT": self.url,
            "HF_HOME": f"{home}/hf",
            "HF_HUB_CACHE": f"{home}/hf/hub",
            "HF_TOKEN": TOKEN,
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "ZOO_GITHUB": f"{self.url}/github",
            "ZOO_CACHE": f"{home}/zoo",
        }


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def serve(self):
        path, method = unquote(urlsplit(self.path).path), self.command.replace("HEAD", "GET")
        self.server.requests.append(f"{self.command} {path}")
        self.body, self.extra = self.rfile.read(int(self.headers["Content-Length"] or 0)), {}
        try:
            for verb, pattern, name in ROUTES:
                if verb == method and (match := re.fullmatch(pattern, path)):
                    status, content = 200, getattr(self, name)(**match.groupdict())
                    break
            else:
                raise Refusal(404, "NoRoute")
        except Refusal as refusal:
            status, code, *content = refusal.args
            content, self.extra["X-Error-Code"] = content[0] if content else {"error": code}, code
        if not isinstance(content, bytes):
            content, self.extra["Content-Type"] = json.dumps(content).encode(), "application/json"
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **self.extra}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = serve

    def is_owner(self):
        return self.headers["Authorization"] == f"Bearer {TOKEN}"

    def find(self, kind, repo, revision=None):
        stored = self.server.repos.get((kind or "model", repo))
        if stored is None or (stored.private and not self.is_owner()):
            raise Refusal(404, "RepoNotFound")
        commit = [*stored.commits][-1] if revision in (None, "main") else revision
        if commit not in stored.commits:
            raise Refusal(404, "RevisionNotFound")
        return stored, commit, stored.commits[commit]

    def github(self, path):
        if path not in self.server.github:
            raise Refusal(404, "Missing")
        return self.server.github[path]

    def create(self):
        if not self.is_owner():
            raise Refusal(403, "Forbidden")
        asked = json.loads(self.body)
        name, kind = f"{asked['organization']}/{asked['name']}", asked.get("type") or "model"
        answer = {"url": f"{self.server.url}/{'datasets/' * (kind == 'dataset')}{name}"}
        if (kind, name) in self.server.repos:
            raise Refusal(409, "Exists", answer)
        private = asked.get("private") or asked.get("visibility") == "private"
        self.server.add(name, {".gitattributes": b"*"}, kind, private)
        return answer

    def validate(self):
        block = re.match(r"---\n(.*?)\n---\n", json.loads(self.body)["content"], re.DOTALL)
        header = yaml.safe_load(block[1]) if block else {}
        is_valid = re.fullmatch("[a-z]{2,3}", header.get("language", "en"))
        if not is_valid or header.get("license", "mit") not in LICENCES:
            raise Refusal(400, "Invalid", {"errors": [{"message": "bad header"}]})
        return {}

    def preupload(self, kind, repo):
        def mode(path):
            return "lfs" if path.endswith((".safetensors", ".parquet")) else "regular"

        paths = [file["path"] for file in json.loads(self.body)["files"]]
        return {"files": [{"path": p, "uploadMode": mode(p), "shouldIgnore": False} for p in paths]}

    def batch(self, kind, repo):
        objects = json.loads(self.body)["objects"]
        for blob in objects:
            blob["actions"] = {"upload": {"href": f"{self.server.url}/lfs/{blob['oid']}"}}
        return {"transfer": "basic", "objects": objects}

    def store(self, oid):
        self.server.objects[hashlib.sha256(self.body).hexdigest()] = self.body
        return {}

    def commit(self, kind, repo):
        stored, _, files = self.find(kind, repo)
        files = dict(files)
        for line in map(json.loads, self.body.splitlines()):
            key, value = line["key"], line["value"]
            if key == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif key == "lfsFile":
                files[value["path"]] = self.server.objects[value["oid"]]
            elif key == "deletedFile":
                del files[value["path"]]
        commit, prefix = stored.commit(files), "datasets/" * (kind == "dataset")
        url = f"{self.server.url}/{prefix}{repo}/commit/{commit}"
        return {"commitOid": commit, "commitUrl": url}

    def entries(self, kind, repo, revision):
        files = self.find(kind, repo, revision)[2]
        folders = {path.rpartition("/")[0] for path in files} - {""}
        return [{"type": "directory", "path": folder, "oid": "0"} for folder in folders] + [
            {
                "type": "file",
                "path": path,
                "size": len(content),
                "oid": hashlib.sha1(content).hexdigest(),
            }
            for path, content in files.items()
        ]

    def tree(self, kind, repo, revision, path):
        entries = self.entries(kind, repo, revision)
        if "recursive=true" in self.path.lower():
            return [
                entry for entry in entries if entry["path"].startswith(f"{path}/" if path else "")
            ]
        return [entry for entry in entries if entry["path"].rpartition("/")[0] == (path or "")]

    def paths(self, kind, repo, revision):
        asked = unquote(self.body.decode())
        return [entry for entry in self.entries(kind, repo, revision) if entry["path"] in asked]

    def info(self, kind, repo, revision):
        stored, commit, files = self.find(kind, repo, revision)
        siblings = [{"rfilename": path} for path in files]
        return {"id": repo, "sha": commit, "private": stored.private, "siblings": siblings}

    def resolve(self, kind, repo, revision, path):
        _, self.extra["X-Repo-Commit"], files = self.find(kind, repo, revision)
        if path not in files:
            raise Refusal(404, "EntryNotFound")
        self.extra["ETag"] = f'"{hashlib.sha1(files[path]).hexdigest()}"'
        return files[path]
