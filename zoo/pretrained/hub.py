"""Downloads and uploads model folders through huggingface_hub, with its cache and tokens."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import CommitOperationAdd, HfApi, errors, hf_hub_download

from zoo.io.errors import ZooError
from zoo.pretrained import folder

_LOG_IN = "log in with `hf auth login`, or set HF_TOKEN"


@contextmanager
def explained(repo: str, revision: str | None = None) -> Iterator[None]:
    """Turns the client's errors into one message each."""
    try:
        yield
    except errors.GatedRepoError:
        raise ZooError(f"{repo} is gated. Ask for access on its page, and {_LOG_IN}.") from None
    except errors.RepositoryNotFoundError:
        raise ZooError(
            f"There is no folder {repo!r} here, and no such repo on the hub. If it is private, "
            f"{_LOG_IN}."
        ) from None
    except errors.RevisionNotFoundError:
        raise ZooError(f"{repo} has no revision {revision or 'main'!r}.") from None
    except errors.RemoteEntryNotFoundError as error:
        name = error.response.url.path.rpartition("/")[2]
        raise ZooError(f"{repo} is not a connectionist-zoo model: it has no {name}.") from None
    except errors.LocalEntryNotFoundError:
        raise ZooError(
            f"There is no folder {repo!r} here, and no such model in the hub's cache. The hub "
            "itself cannot be reached, or HF_HUB_OFFLINE is set."
        ) from None
    except ZooError:
        raise
    except (errors.HTTPError, OSError, ValueError) as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"no permission; {_LOG_IN}" if status in (401, 403) else str(error)
        raise ZooError(f"The transfer of {repo} failed: {' '.join(cause.split())}") from None


def download(repo: str, revision: str | None, token: str | None) -> Path:
    """The folder in the cache. The weights come only if the config is one of ours."""
    with explained(repo, revision):
        directory = Path(
            hf_hub_download(repo, folder.CONFIG, revision=revision, token=token)
        ).parent
        folder.read_config(directory, repo)
        # The folder is named after its commit, so both files are of one, even if a branch moves.
        hf_hub_download(repo, folder.WEIGHTS, revision=directory.name, token=token)
    return directory


def upload(files: dict[str, bytes], repo: str, private: bool, token: str | None) -> str:
    """Makes one commit, and returns its hash. A repo that exists keeps its visibility."""
    api = HfApi(token=token)
    with explained(repo):
        repo = api.create_repo(repo, private=private, exist_ok=True).repo_id
        names = {*api.list_repo_files(repo)} - {".gitattributes", folder.CARD}
        if names and folder.CONFIG not in names:
            raise ZooError(f"{repo} holds {min(names)}, and no model of ours. Choose another repo.")
        if names:
            present = Path(api.hf_hub_download(repo, folder.CONFIG)).parent
            try:
                folder.read_config(present, repo)
            except ZooError as error:
                raise ZooError(f"{error} Pushing would replace it. Choose another repo.") from None
        additions = [CommitOperationAdd(name, content) for name, content in files.items()]
        return api.create_commit(repo, additions, commit_message="Upload the model").oid
