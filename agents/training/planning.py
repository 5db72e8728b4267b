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
from .export import unwrapped
from .openings import cost_of, mix_of_games
from .plan import Plan, Stage, is_live, name_of, other_settings
from .recipe import NET_FIELDS, Recipe
from .start import Start


def live_game(game: Game | str) -> tuple[Game, str]:
    """The game, checked, and its name in a plan."""
    made = load_game(game) if isinstance(game, str) else game
    admit_for_training(made)
    return made, game if isinstance(game, str) else name_of(made)


def suggested_recipe(game: Game, start: Start | None) -> Recipe:
    return Recipe.for_game(game, **(start.net_fields if start else {}))


def new_plan(
    game: Game,
    recipe: Recipe | None,
    start: Start | None,
    changes: dict[str, Any],
    /,
    **fields: Any,
) -> Plan:
    """`fields` are those of the plan that were given."""
    recipe = (recipe or suggested_recipe(game, start)).replace(**changes)
    costs = {cost_of(one.new_state()) for one, _, _ in mix_of_games(game, recipe)}
    if len(costs) > 1 and "embedding" not in changes:
        recipe = recipe.replace(embedding=False)
    if fields.get("net") and not changes.keys().isdisjoint(NET_FIELDS):
        warnings.warn(f"a net of your own has no use for {', '.join(NET_FIELDS)}", stacklevel=5)
    if not fields.keys() & {"rounds", "minutes"}:
        fields["rounds"] = recipe.default_rounds
    if start is not None:
        fields["start"] = str(frozen_name(fields["start"]))
    return _checked(Plan(fields.pop("name"), (Stage(recipe),), **fields), game)


def stored_parts(stored: Plan, folder: Path, game: Any, net: Any) -> tuple[Any, Any]:
    """The game and the net of a run that goes on. By default, those that its plan names."""
    if (game is None and is_live(stored.game)) or (
        net is None and stored.net and ":" not in stored.net
    ):
        call = f"train(game, {'net, ' * bool(stored.net)}resume=...)"
        advice = f"resume it with {call}, or name their files with --game and --net"
        raise ValueError(f"{folder} began in Python: {advice}")
    game, net = stored.game if game is None else game, (stored.net or None) if net is None else net
    try:
        check_files_are_here(folder, *(one for one in (game, net) if isinstance(one, str)))
    except ValueError as error:
        raise ValueError(f"{error}, or name its new place with --game or --net") from None
    return game, net


def resumed_plan(
    stored: Plan, game: Game, recipe: Recipe | None, changes: dict[str, Any], **fields: Any
) -> Plan:
    """A user's game and net are what they do, so their names may change.

    Its last stage is the one that is asked for, and has yet to be given its round.
    """
    name, net = fields.pop("name"), fields.pop("net", "")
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
    recipe = (recipe or stored.recipe).replace(**changes)
    for fixed in NET_FIELDS:
        if not net and getattr(recipe, fixed) != getattr(stored.recipe, fixed):
            raise other_settings(fixed, getattr(stored.recipe, fixed), getattr(recipe, fixed))
    names = {"game": name, "net": net}
    if not stored.began_in_python and (is_live(name) or (net and ":" not in net)):
        names = {}  # the command can still resume by the old ones
    stages = (*stored.stages, replace(stored.stages[-1], recipe=recipe, from_round=2**62))
    return _checked(replace(stored, stages=stages, **names, **fields), game)


def net_name(net: Any) -> str | None:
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
