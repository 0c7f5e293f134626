"""Transfers of models and corpora through huggingface_hub, with its cache and tokens."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, RepoCard, errors

from zoo.io.checksums import checksum, file_checksum, saved_checksums, with_manifest
from zoo.io.errors import ZooError
from zoo.io.repos import CARD, REPO

_LOG_IN = "log in with `hf auth login`, or set HF_TOKEN"
_EDITED_CARD = "edited_card"  # in a pushed manifest, the checksum of a card that the user edited


@contextmanager
def explained(repo: str, kind: str, revision: str | None = None) -> Iterator[None]:
    """Turns the client's errors into one message each. `kind` is "model" or "dataset"."""
    missing = f"There is no file or folder {repo!r} here, and no such"
    try:
        yield
    except errors.GatedRepoError:
        raise ZooError(f"{repo} is gated. Ask for access on its page, and {_LOG_IN}.") from None
    except errors.RepositoryNotFoundError:
        noun = "repo" if kind == "model" else kind
        raise ZooError(f"{missing} {noun} on the hub. If it is private, {_LOG_IN}.") from None
    except errors.RevisionNotFoundError:
        raise ZooError(f"{repo} has no revision {revision or 'main'!r}.") from None
    except errors.RemoteEntryNotFoundError as error:
        name = error.response.url.path.rpartition("/")[2]
        raise ZooError(f"{repo} is not a connectionist-zoo {kind}: it has no {name}.") from None
    except errors.LocalEntryNotFoundError:
        raise ZooError(
            f"{missing} {kind} in the hub's cache. The hub itself cannot be reached, or "
            "HF_HUB_OFFLINE is set."
        ) from None
    except ZooError:
        raise
    except (errors.HTTPError, OSError, ValueError) as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"no permission; {_LOG_IN}" if status in (401, 403) else str(error)
        raise ZooError(f"The transfer of {repo} failed: {' '.join(cause.split())}") from None


@dataclass
class Layout:
    """The files of a model or a corpus. `read_manifest` refuses a folder that holds neither."""

    kind: str
    manifest: str
    files: Iterable[str]
    read_manifest: Callable[[Path, str], Mapping[str, Any]]


def upload(
    layout: Layout,
    files: Mapping[str, bytes],
    edited_card: bytes | None,
    repo: str,
    private: bool,
    token: str | None,
    force: bool,
) -> str:
    """Makes one commit, and returns its hash. `edited_card` takes the place of the generated one.

    A repo that exists keeps its visibility, and unless forced, every file that was edited there.
    """
    if not (name := REPO.fullmatch(repo)) or name["revision"]:
        raise ZooError(f"A repo is named owner/repo, not {repo!r}.")
    if edited_card is not None:
        others = {name: content for name, content in files.items() if name != layout.manifest}
        manifest = json.loads(files[layout.manifest]) | {_EDITED_CARD: checksum(edited_card)}
        files = with_manifest(others, layout.manifest, manifest) | {CARD: edited_card}
    api, kind = HfApi(token=token), layout.kind
    with explained(repo, kind), TemporaryDirectory() as cache:
        try:  # first, so that a refused card leaves no empty repo
            RepoCard(files[CARD].decode()).validate(kind)
        except (ValueError, TypeError, yaml.YAMLError) as error:
            cause = " ".join(str(error).split())
            raise ZooError(f"The hub cannot take this {CARD}: {cause}") from None
        repo = api.create_repo(repo, repo_type=kind, private=private, exist_ok=True).repo_id
        info: Any = api.repo_info(repo, repo_type=kind)
        present = {file.rfilename for file in info.siblings or ()}
        if layout.manifest not in present and (strange := present - {".gitattributes", CARD}):
            raise ZooError(
                f"{repo} holds {min(strange)}, and no {kind} of ours, so pushing would replace "
                "another's work. Choose another repo."
            )
        place = {"repo_type": kind, "revision": info.sha, "cache_dir": cache}
        there = {
            name: Path(api.hf_hub_download(repo, name, **place))
            for name in layout.files
            if name in present
        }
        edited = _edited_on_hub(layout, repo, there, files, edited_card is not None)
        if private and not info.private:
            raise ZooError(
                f"{repo} is public, so anyone could read what you push. Add --public "
                "(private=False) if you mean that, or choose another repo."
            )
        if edited and not force:
            raise ZooError(
                f"{edited[0]} in {repo} may have been written or edited by hand, and pushing would "
                "replace it. Copy what you want to keep of it into your folder, then add --force "
                "(force=True)."
            )
        changes: list[Any] = [CommitOperationAdd(*file) for file in files.items()]
        changes += map(CommitOperationDelete, there.keys() - files.keys())
        message = f"Upload the {kind}"
        return api.create_commit(
            repo, changes, repo_type=kind, commit_message=message, parent_commit=info.sha
        ).oid


def _edited_on_hub(
    layout: Layout,
    repo: str,
    there: Mapping[str, Path],
    files: Mapping[str, bytes],
    brings_edited_card: bool,
) -> list[str]:
    """Returns the files that the push would change, and that are not as our last push left them."""
    found = {name: file_checksum(path) for name, path in there.items()}
    pushed: dict[str, Any] = {}
    if layout.manifest in there:
        try:
            manifest = layout.read_manifest(there[layout.manifest].parent, repo)
        except ZooError as error:
            raise ZooError(f"{error} Pushing would replace it. Choose another repo.") from None
        # Release 0.3 stored no checksums. Of its files, only the card is one that people edit.
        pushed |= saved_checksums(layout.manifest, manifest) or found | {CARD: None}
        if brings_edited_card and found.get(CARD) == manifest.get(_EDITED_CARD):
            pushed[CARD] = found.get(CARD)
    new = {name: checksum(content) for name, content in files.items()}
    return [name for name in there if found[name] not in (pushed.get(name), new.get(name))]
