"""What a user's game may know, and how `check_game` holds it to its rules."""

import math
from dataclasses import dataclass

import numpy as np
import pytest

from helpers import Nim, NimState, seeded
from jigo.agents import BatchSearch, make_agent
from jigo.envs import (
    Batch,
    Board,
    Go,
    IllegalMove,
    Rules,
    Shapes,
    TicTacToe,
    check_game,
    hook,
    random_below,
    shuffle,
)
from jigo.envs.contract import admit
from jigo.envs.declared import find_hook
from jigo.envs.game import replay
from jigo.envs.hooks import HOOKS
from own_games import TakeAway, interpreted, variant

HIDDEN_HOOKS = """
    copy_position permits draw_action fills_observation prefetch write_planes early_result
    order_moves head_start play_out trace_out prior_value estimate_margin squashed_lead
    barred_action cache_key net_kind rave_exploration refused_action revise_ranking final_targets
    pass_action parse_action state_type
"""


def knowing(heap=21, **methods):
    marked = {name: hook(method) for name, method in methods.items()}
    return variant(TakeAway(heap), compiled=False, **marked)


def analysis(spec, game):
    return seeded(spec, game).analyse(game.new_state())


@dataclass(frozen=True)
class Wise(TakeAway):
    """It has every hook that a kernel calls."""

    def shapes(self):
        fields = [("taken", "i2"), ("turn", "i1")]
        return Shapes(3, (1, self.heap + 1, 1), fields, layout="channels_last", planes=2)

    def write_observation(self, position, player, observation):
        observation[0, self.heap - position.taken, 0] = 1

    @hook
    def is_legal(self, position, action):
        return position.taken + action < self.heap

    @hook
    def random_action(self, position, rng):
        return random_below(rng, min(3, self.heap - position.taken))

    @hook
    def play_out(self, position, rng, credits):
        left = (self.heap - position.taken) % 4
        if credits is not None and left:
            credits[left - 1] = 1 - 2 * position.turn
        return (1 if left else -1) * (1 - 2 * position.turn)

    @hook
    def order_moves(self, position, moves, rng, head_starts):
        count = min(3, self.heap - position.taken)
        for action in range(count):
            moves[action], head_starts[action] = action, self.prior(position, action) + 1
        shuffle(rng, moves, 0, count)
        return count

    @hook
    def prior(self, position, action):
        return 1.0 if (self.heap - position.taken - action - 1) % 4 == 0 else -1.0

    @hook
    def known_result(self, position):
        return 1.0 - 2 * position.turn if self.heap - position.taken <= 3 else math.nan

    @hook
    def estimate_margin(self, position):
        return self.play_out(position, None, None)

    @hook
    def key(self, position):
        return 1 + 2 * position.taken + position.turn

    @hook
    def write_planes(self, position, planes):
        planes[0, 0, self.heap - position.taken] = 1
        planes[1] = (self.heap - position.taken) % 4 == 0

    @hook
    def barred_action(self, position, at_root):
        return 2 if at_root else -1


@pytest.mark.slow
@pytest.mark.parametrize("game", [Wise(), interpreted(Wise())], ids=["compiled", "plain"])
def test_a_game_with_every_hook_passes_and_plays_better_for_them(game):
    check_game(game, games=2)
    for seed in range(5):
        assert seeded("mcts:sims=4", game, seed).act(game.new_state()) == 0


def test_the_other_searches_use_the_hooks():
    game = interpreted(Wise())
    assert {seeded("rave:sims=1", game, seed).act(game.new_state()) for seed in range(5)} == {0}
    assert {seeded("minimax:depth=1", game, seed).act(game.new_state()) for seed in range(5)} == {0}

    def net(planes):
        assert planes.shape[1:] == (2, 1, 22)
        return 1 - 2 * planes[:, 1, 0, 0], np.zeros((len(planes), 3))

    found = BatchSearch(Batch(game, 2), net, 8, noise=False, observation="planes").run()
    assert found.actions.tolist() == [0, 0]
    agent = seeded("mcts-value:sims=30,observation=planes", game, net=net)
    tried = [move.action for move in agent.analyse(replay(game, [0, 0])).top_moves]
    assert sorted(tried) == [0, 1]  # the winning move is barred
    with pytest.raises(ValueError, match="for a game that has the hook write_planes"):
        BatchSearch(Batch(interpreted(TakeAway()), 1), net, observation="planes")


def test_a_ranking_can_be_revised():
    game = knowing(
        revise_ranking=lambda self, state, ranking: sorted(ranking, key=lambda m: -m.action)
    )
    assert [move.action for move in analysis("mcts:sims=20", game).top_moves] == [2, 1, 0]


@pytest.mark.parametrize("spec", ["mcts:sims=60", "rave:sims=60"])
def test_an_unmarked_method_or_a_field_is_the_users_own_whatever_its_name(spec):
    names, expected = [*HIDDEN_HOOKS.split(), *HOOKS], analysis(spec, interpreted(TakeAway()))
    for member in (lambda self, *given: 1, 1):
        game = variant(TakeAway(), compiled=False, **dict.fromkeys(names, member))
        assert analysis(spec, game) == expected
        with pytest.raises(IllegalMove):
            replay(game, [2] * 6 + [1, 2])


def test_a_subclass_of_ours_may_have_a_helper_named_as_a_hook():
    class Mine(TicTacToe):
        compiled = False

        def key(self):
            return "mine"

    assert find_hook(Mine().new_state(), "key").func is TicTacToe.key


def test_a_field_that_hides_a_method_is_named():
    @dataclass(frozen=True)
    class Late(TakeAway):
        start: int = 3

    with pytest.raises(
        ValueError, match=r"Late.start is a value, and hides the method Rules.start"
    ):
        Late().new_state()


def test_a_subclass_that_changes_the_rules_inherits_no_hook_and_a_mixin_gives_its_own():
    class Guessing:
        @hook
        def estimate_margin(self, position):
            return 1.0

    class Misere(interpreted(Wise()).__class__, Guessing):
        def margin(self, position):
            return 1 - 2 * position.turn

    state = Misere().new_state()
    assert [name for name in HOOKS if find_hook(state, name)] == ["estimate_margin"]


@pytest.mark.parametrize("game", [Go(5), TicTacToe()], ids=str)
def test_our_games_have_no_member_that_a_user_cannot_have(game):
    methods = {name for name, one in vars(type(game)).items() if callable(one) and name[0] != "_"}
    assert methods - set(dir(Rules)) == {
        name for name in HOOKS if find_hook(game.new_state(), name)
    }


def spoils(self, position):
    position.taken += position.taken == 5
    return math.nan


def lists_the_first(self, position, moves, rng):
    moves[0] = 0
    return 1


def plays_for_the_mover(self, position, rng):
    side = 1 - 2 * position.turn
    while not self.is_over(position):
        self.play(position, 0)
    return self.margin(position) * side


@pytest.mark.parametrize(
    ("name", "method", "message"),
    [
        ("playout", lambda self, position, rng: 0, r"playout is marked with @hook.*use is_legal"),
        (
            "play_out",
            lambda self, position: 0,
            r"take \(self, position, rng\), and may add credits",
        ),
        ("key", lambda self, position, history: 0, r"must take \(self, position\)$"),
        ("write_planes", lambda self, position, planes: None, r"give Shapes\(planes="),
        ("is_legal", lambda self, position, action: True, r"is_legal\(.\) is True, and the mask"),
        ("random_action", lambda self, position, rng: random_below(rng, 3), "drew .*: illegal"),
        ("random_action", lambda self, position, rng: 0, "the same chance"),
        ("order_moves", lists_the_first, r"must list the legal actions \[0, 1, 2\]"),
        ("play_out", lambda self, position, rng: 0.5, "must return 1, 0 or -1"),
        ("play_out", lambda self, position, rng: 0, "it gave 0, where the rules give"),
        ("play_out", plays_for_the_mover, "where the rules give"),
        ("play_out", lambda self, position, rng: None, "play_out must return its answer"),
        ("prior", lambda self, position, action: 2, "from -1 to 1"),
        ("known_result", lambda self, position: 1.0, "it is 1, where best play gives -1"),
        ("known_result", spoils, "known_result must leave the position as it was"),
        ("estimate_margin", lambda self, position: math.inf, "finite"),
        ("key", lambda self, position: 1 + position.taken, "key is that of another position"),
        ("barred_action", lambda self, position: 3, "an action, or -1"),
    ],
)
def test_a_wrong_hook_is_named_wherever_the_game_enters(name, method, message):
    for enter in (check_game, lambda game: Batch(game, 1)):
        with pytest.raises(ValueError, match=message):
            enter(knowing(**{name: method}))


@dataclass(frozen=True)
class NoReturn(Rules):
    """A token steps along a ring, and may not visit a cell twice. Whoever is stuck loses."""

    compiled = False

    def shapes(self):
        return Shapes(2, (1,), [("at", "i1"), ("count", "i2"), ("stuck", "?")])

    def start(self, position, history):
        history[0] = 0

    def to_play(self, position):
        return position.count % 2

    def write_mask(self, position, mask, history):
        for action in range(2):
            mask[action] = (position.at + 1 + action) % 90 not in history[: position.count + 1]

    def play(self, position, action, history):
        position.at, position.count = (position.at + 1 + action) % 90, position.count + 1
        history[position.count] = position.at
        seen = history[: position.count + 1]
        position.stuck = (position.at + 1) % 90 in seen and (position.at + 2) % 90 in seen

    def is_over(self, position):
        return position.stuck

    def margin(self, position):
        return 2 * self.to_play(position) - 1

    def write_observation(self, position, player, observation):
        observation[0] = position.at


def test_a_users_game_may_keep_a_history():
    check_game(NoReturn(), games=2)
    assert replay(NoReturn(), [0] * 89).outcome.winner == 0
    batch = Batch(NoReturn(), 2)
    assert [batch.step([0, 0]).tolist() for _ in range(89)][-2:] == [[0, 0], [1, 1]]
    assert make_agent("mcts:sims=50,solve=true").analyse(replay(NoReturn(), [0] * 87)).action == 1


def test_a_python_state_may_mark_hooks_too():
    class Quick(NimState):
        @hook
        def play_out(self, rng):
            return (1 if self.left % 4 else -1) * (1 - 2 * self.to_play)

    class Game(Nim):
        state = Quick

        def new_state(self):
            return self.state(self)

    admit(Game(21))
    assert {seeded("mcts:sims=4", Game(21), seed).act(Quick(Game(21))) for seed in range(5)} == {0}
    for name, method, message in [
        ("play_out", lambda self, rng: 0, "where the rules give"),
        ("play_legal", lambda self, action: self.play(0), "must do what play does"),
        ("shapes", lambda self: Shapes(4, (22,)), r"are \(3, \(22,\)\), not \(4"),
        ("key", lambda self: 1, "no hook has that name: use shapes, "),
    ]:
        Game.state = type("Wrong", (NimState,), {name: hook(method)})
        with pytest.raises(ValueError, match=message):
            admit(Game(22))


@pytest.mark.slow
def test_the_checker_reports_the_speed_and_what_slows_it(capsys):
    def write_mask(self, position, mask):
        for action in [one for one in range(3) if position.taken + one < self.heap]:
            mask[action] = True

    reports = []
    for game in (TakeAway(), variant(TakeAway(), write_mask=write_mask), interpreted(TakeAway())):
        check_game(game, games=1)
        reports.append(capsys.readouterr().err)
    assert reports[0].startswith("TakeAway has passed. It plays about ")
    assert reports[0].endswith("0 random games a second.\n")
    assert "lists, sets or arrays in one" in reports[1]
    assert reports[2].endswith("as plain Python.\n")


def test_the_checker_warns_of_an_observation_outside_its_range():
    shapes = Shapes(3, (22,), TakeAway().shapes().position, observation_range=(0, 0.5))
    with pytest.warns(UserWarning, match="leaves observation_range"):
        check_game(variant(TakeAway(), compiled=False, shapes=lambda self: shapes), games=1)


def test_a_board_is_no_part_of_the_compiled_code():
    assert Shapes(1, (1,), [("a", "i1", (1, 1))], board=Board("a")) == Shapes(
        1, (1,), [("a", "i1", (1, 1))]
    )
