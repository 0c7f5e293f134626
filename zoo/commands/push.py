"""`zoo push`"""

from argparse import Namespace

from zoo import ZooError, list_models, load


def main(options: Namespace) -> int:
    if options.all is not None and not options.names:
        repos = {name: f"{options.all}/{name}" for name in list_models()}
    elif options.all is None and len(options.names) == 2:
        repos = dict([options.names])
    else:
        raise ZooError(
            "Give a model and a repo, as in: zoo push my-model owner/repo. Or --all OWNER."
        )
    for name, repo in repos.items():
        model = load(name, options.revision)
        commit = model.push_to_hub(repo, private=not options.public, force=options.force)
        print(f"{repo}@{commit}", flush=True)
    return 0
