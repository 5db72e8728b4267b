"""From the arguments of `train`, and what a run's folder holds, to the plan of the run."""

import contextlib
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...envs import Game
from ...envs.catalogue import shipped_name
from ...envs.contract import admit_for_training
from ...envs.declared import find_hook
from ...envs.identity import Identity, identify
from ..game_specs import check_files_are_here, is_shipped_spec, load_game
from ..nets.loading import frozen_name
from ..nets.trained_game import changed_part
from ..nets.views import PLANES
from . import run_folder
from .export import unwrapped
from .openings import cost_of, mix_of_games
from .plan import Plan, Stage, is_live, is_live_net, name_of, other_settings
from .recipe import NET_FIELDS, Recipe
from .start import Start, read_start
from .trainable import Trainable

_PLAN_FIELDS = ("observation", "rounds", "minutes", "keep_every", "seed")


def set_up(
    folder: Path,
    stored: Plan | None,
    game: Any,
    net: Any,
    recipe: Recipe | None,
    source: Any,
    settings: dict[str, Any],
) -> tuple[Game, Plan, Start | None, Trainable]:
    """`source` names the start. The plan's one stage has yet to follow those that are `stored`."""
    if stored is None:
        run_folder.check_is_free(folder)
        start = None if source is None else read_start(source)
    else:
        game, net = _stored_parts(stored, folder, game, net)
        start = read_start(folder / run_folder.START_FILE) if stored.start else None
    made = load_game(game) if isinstance(game, str) else game
    admit_for_training(made)
    fields = {name: settings.get(name) for name in _PLAN_FIELDS}
    fields |= {"game": game if isinstance(game, str) else name_of(made), "net": _net_name(net)}
    fields |= {"start": source and str(frozen_name(source))}
    fields = {name: one for name, one in fields.items() if one is not None}
    changes = {name: one for name, one in settings.items() if name not in _PLAN_FIELDS}
    if stored is None:
        plan = _new_plan(made, recipe or suggested_recipe(made, start), changes, fields)
        return made, plan, start, Trainable(plan, made, net, start, None)
    plan = _resumed_plan(stored, made, (recipe or stored.recipe).replace(**changes), fields)
    begins = None if (folder / run_folder.CHECKPOINT_FILE).exists() else start
    return made, plan, start, Trainable(plan, made, net, begins, run_folder.stored_net(folder))


def suggested_recipe(game: Game, start: Start | None) -> Recipe:
    return Recipe.for_game(game, **(start.net_fields if start else {}))


def _new_plan(game: Game, recipe: Recipe, changes: dict[str, Any], fields: dict[str, Any]) -> Plan:
    """`fields` are those of the plan that were given."""
    recipe = recipe.replace(**changes)
    costs = {cost_of(one.new_state()) for one, _, _ in mix_of_games(game, recipe)}
    if len(costs) > 1 and "embedding" not in changes:
        recipe = recipe.replace(embedding=False)
    if fields.get("net") and not changes.keys().isdisjoint(NET_FIELDS):
        warnings.warn(f"a net of your own has no use for {', '.join(NET_FIELDS)}", stacklevel=5)
    if not fields.keys() & {"rounds", "minutes"}:
        fields["rounds"] = recipe.default_rounds
    return _checked(Plan(stages=(Stage(recipe),), **fields), game)


def _stored_parts(stored: Plan, folder: Path, game: Any, net: Any) -> tuple[Any, Any]:
    """The game and the net of a run that goes on. By default, those that its plan names."""
    if (game is None and is_live(stored.game)) or (net is None and is_live_net(stored.net)):
        call = f"train(game, {'net, ' * bool(stored.net)}resume=...)"
        advice = f"resume it with {call}, or name their files with --game and --net"
        raise ValueError(f"{folder} began in Python: {advice}")
    game, net = stored.game if game is None else game, (stored.net or None) if net is None else net
    try:
        check_files_are_here(folder, *(one for one in (game, net) if isinstance(one, str)))
    except ValueError as error:
        raise ValueError(f"{error}, or name its new place with --game or --net") from None
    return game, net


def _resumed_plan(stored: Plan, game: Game, recipe: Recipe, fields: dict[str, Any]) -> Plan:
    """A user's game and net are what they do, so their names may change."""
    name, net = fields.pop("game"), fields.pop("net", "")
    if is_shipped_spec(stored.game) and (shipped_name(game) or not stored.rules_hash):
        if load_game(stored.game) != game:
            raise other_settings("the game", stored.game, name)
        name = stored.game
    if bool(net) != bool(stored.net):
        raise other_settings("net", stored.net, net)
    for fixed in ("seed", "start", *["observation"] * bool(stored.observation)):
        if fields.get(fixed, getattr(stored, fixed)) != getattr(stored, fixed):
            raise other_settings(fixed, getattr(stored, fixed), fields[fixed])
    if fields.keys() & {"rounds", "minutes"}:
        fields = {"rounds": None, "minutes": None} | fields
    for fixed in NET_FIELDS:
        if not net and getattr(recipe, fixed) != getattr(stored.recipe, fixed):
            raise other_settings(fixed, getattr(stored.recipe, fixed), getattr(recipe, fixed))
    names = {"game": name, "net": net}
    if not stored.began_in_python and (is_live(name) or is_live_net(net)):
        names = {}  # the command can still resume by the old ones
    return _checked(replace(stored, stages=(Stage(recipe),), **names, **fields), game)


def _net_name(net: Any) -> str | None:
    if net is None or isinstance(net, str):
        return net
    with contextlib.suppress(ValueError):  # it is refused where it is tried
        net = unwrapped(net)
    return type(net).__name__


def _checked(plan: Plan, game: Game) -> Plan:
    """With the game's identity, which must be the one that it has had."""
    state = game.new_state()
    reads_planes = plan.observation == PLANES if plan.net else not plan.has_old_net
    has_planes = bool(find_hook(state, "write_planes"))
    if plan.recipe.handicap and not (find_hook(state, "opening") and reads_planes >= has_planes):
        wanted = "a game with the hook opening, and a net that takes any planes that it writes"
        raise ValueError(f"handicap needs {wanted}")
    stored = Identity(plan.rules_hash, plan.observations_hash)
    found = identify(game, reads_planes and has_planes)
    if stored.rules and (part := changed_part(stored, found)):
        change = f"the {part} of {plan.game} have changed, so the run's games no longer fit them"
        raise ValueError(f"cannot resume: {change}. Undo the change, or train in a new folder")
    return replace(plan, rules_hash=found.rules, observations_hash=found.observations)
