"""What only Go has on the page: captures, ownership, and a count without the dead stones."""

from ....agents import judge_life, load_net
from ....agents.go.counting import toggled
from ....agents.go.endgame import is_unfinished
from ....agents.go.review import without_pass
from ....envs import State
from ....envs.go import GoState
from ....envs.go.rule_sets import RuleSet
from ....envs.go.state import captures_of
from ....envs.support.checks import whole_number
from ..messages import Message
from .menu import Menu


def describe(state: State, rules: RuleSet) -> Message:
    if not isinstance(state, GoState):
        return {}
    return {"captures": captures_of(state), "allAlive": rules.all_alive}


def as_agents_count(state: State, rules: RuleSet) -> State:
    return rules.for_search(state) if isinstance(state, GoState) else state


def as_if_unfinished(state: State) -> State:
    return without_pass(state) if isinstance(state, GoState) else state


def count(menu: Menu, message: Message) -> Message:
    """Without any `dead` stones that are given, once the chain at `toggle` has changed."""
    state, rules, dead = go_position(menu, message), menu.rules_for(message), dead_stones(message)
    if state.outcome is None and dead is None and is_unfinished(state):
        return {"isUnfinished": True}
    life = judge_life(state, None if rules.all_alive else dead, rules=rules)
    if message.get("toggle") is not None and not rules.all_alive:
        action = whole_number("toggle", message["toggle"], 0)
        life = judge_life(state, toggled(state, life.dead, action), rules=rules)
    return {
        "dead": life.dead,
        "area": life.area.ravel().tolist(),
        "black": life.points[0],
        "white": life.points[1],
        "compensation": life.compensation,
        "score": life.score,
        "isTerritory": rules.counts_territory,
    }


def ownership(menu: Menu, message: Message) -> Message:
    """By action, from 1 for surely Black's to -1 for surely White's."""
    state = without_pass(menu.rules_for(message).for_search(go_position(menu, message)))
    owners = load_net("go").ownership(state).ravel() * (1 - 2 * state.to_play)
    return {"ownership": [round(owner, 2) for owner in owners.tolist()]}


def go_position(menu: Menu, message: Message) -> GoState:
    _, state = menu.read_position(message)
    if not isinstance(state, GoState):
        raise ValueError("that is only for Go")
    return state


def dead_stones(message: Message) -> list[int] | None:
    if not isinstance(dead := message.get("dead"), list | None):
        raise ValueError("dead must be a list of actions")
    return dead
