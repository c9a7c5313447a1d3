"""Fetches the neural models: YAMNet names everyday sounds, and YuNet finds faces. Each file is checked against its
pinned SHA-256. A running daemon starts using them by itself.

  fetch    download those that are missing
  list     show which are here
  classes  print the classes of sound, as settings to edit in the config

examples:
  avheadd models fetch
  avheadd models fetch --from /media/stick"""

import argparse
import json
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from avheadd.classify.models import MODELS, YAMNET, Model, fetch, installed, models_folder
from avheadd.cli.common import add_json, print_json, progress_bar
from avheadd.cli.state import add_state, state_folder
from avheadd.config import Config
from avheadd.errors import AvheaddError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", nargs="?", choices=("fetch", "list", "classes"), default="list")
    add("--only", choices=[model.name for model in MODELS], help="just this model")
    add("--from", dest="source", metavar="FOLDER|URL", help="take the files from here, not from their makers")
    add("--to", type=Path, metavar="FOLDER", help="keep them here; default: the setting classify.models")
    add("--all", action="store_true", help="with `classes`: print all of YAMNet's own names")
    add_state(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    config, state_dir = state_folder(args)
    usual = models_folder(config.classify, state_dir)
    folder = args.to.absolute() if args.to else usual
    if args.action == "classes":
        _print_classes(config, folder, args)
        return 0
    models = [model for model in MODELS if args.only in (None, model.name)]
    problems = _fetch(models, folder, args.source) if args.action == "fetch" else []
    _print_models(models, folder, args.json)
    if folder != usual:
        print(f"To use this folder, set models = {json.dumps(str(folder))} under [classify].", file=sys.stderr)
    if YAMNET in models and not find_spec("ai_edge_litert"):
        print("YAMNet also needs its runtime: pip install 'avheadd[models]'", file=sys.stderr)
    if problems:
        raise AvheaddError("\n".join(problems))
    return 0


def _fetch(models: list[Model], folder: Path, source: str | None) -> list[str]:
    """One that fails doesn't stop the other. Returns what went wrong."""
    problems = []
    with progress_bar() as bar:
        for model in models:
            try:
                if not model.is_at(folder / model.file):
                    fetch(model, folder, source, partial(bar.advance, bar.add_task(model.name, total=model.size)))
            except AvheaddError as error:
                problems.append(str(error))
    return problems


def _print_models(models: list[Model], folder: Path, as_json: bool) -> None:
    states = {}
    for model in models:
        path = folder / model.file
        states[model] = "ready" if model.is_at(path) else "damaged" if path.exists() else "missing"
    if as_json:
        print_json({"folder": str(folder), "models": {model.name: state for model, state in states.items()}})
        return
    print(f"In {folder}:")
    for model, state in states.items():
        print(f"  {model.name:8}{state:9}{model.what}")


def _print_classes(config: Config, folder: Path, args: argparse.Namespace) -> None:
    import tomlkit

    from avheadd.classify.everyday import edited_classes, yamnet_names

    if args.all:
        if not (path := installed(YAMNET, folder)):
            raise AvheaddError("The names are inside the model. Run `avheadd models fetch` first.")
        names = yamnet_names(path)
        print(json.dumps(names) if args.json else "\n".join(names))
    else:
        classes = edited_classes(config.classify.classes)
        print(json.dumps(classes) if args.json else tomlkit.dumps({"classify": {"classes": classes}}).rstrip())
