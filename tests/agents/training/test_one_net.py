"""Jigo's residual net, on any game with a board."""

import dataclasses
import random

import numpy as np
import onnx
import pytest
import torch
from new_nets import new_resnet
from pawns import Pawns

from helpers import random_position, seeded
from jigo.agents import BatchSearch, load_net
from jigo.agents.nets.loading import open_net
from jigo.agents.nets.net import Net
from jigo.agents.nets.views import Reading, resnet_view
from jigo.agents.training import Recipe, self_play, train
from jigo.agents.training.policy_head import fit_policy_head, shown_board
from jigo.envs import Batch, ConnectFour, Go, Hex, Othello, TicTacToe, hook
from jigo.envs.game import replay
from own_games import interpreted, variant

PAWNS, TURNED = interpreted(Pawns()), interpreted(Pawns(is_turned=True))
TINY = {"games": 4, "simulations": 2, "blocks": 1, "channels": 4, "opponents": ()}


def view_of(game, **reading):
    return resnet_view(game.new_state(), Reading(game.shapes().layout, **reading))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "others"),
    [(TicTacToe(), []), (Go(7), [Go(2), Go(12)]), (ConnectFour(), []), (PAWNS, []), (TURNED, [])],
    ids=["no pass", "any size", "columns", "from and to", "dense"],
)
def test_the_module_its_file_and_8_bits_agree(game, others):
    module, exported = new_resnet(game, blocks=3, channels=20)
    onnx.checker.check_model(exported, full_check=True)
    for rules in (game, *others):
        state = random_position(rules, 3, random.Random(0))
        for precision, error in (("float32", 1e-4), ("int8", 0.05)):
            net = open_net(exported, "new", precision)
            planes = (view := net.view_of(state)).planes(state)[None]
            found, wanted = net.judge(view, planes), module(torch.from_numpy(planes))
            assert net.precision == precision
            assert wanted.logits.std() > error / 2
            for name, answer in found._asdict().items():
                assert answer == pytest.approx(getattr(wanted, name).numpy(), abs=error)
            if isinstance(game, Go):
                assert net.ownership(state) == pytest.approx(wanted.owners[0].numpy(), abs=error)
    if not isinstance(game, Go | Othello):
        with pytest.raises(ValueError, match="predicts no ownership"):
            net.ownership(state)


@pytest.mark.parametrize("game", [ConnectFour(), ConnectFour(2, 3), Othello(4), PAWNS], ids=str)
def test_a_logit_hears_the_cells_that_its_action_touches_and_no_others(game):
    view, board = view_of(game), game.shapes().board
    head, cells = fit_policy_head(shown_board(game.new_state(), view), view), np.prod(board.shape)
    heard = head(torch.eye(head.roles * cells + head.passes)).numpy()
    assert len({tuple(scores) for scores in heard.T}) == view.actions
    for action in range(view.actions):
        by_cell = heard[: head.roles * cells, action].reshape(-1, *board.shape).any(0)
        assert {*map(tuple, np.argwhere(by_cell).tolist())} == {*board.touched(action)}


def test_a_board_that_is_turned_for_one_player_is_not_tied_to_the_actions():
    assert shown_board(PAWNS.new_state(), view_of(PAWNS)) is not None
    assert shown_board(TURNED.new_state(), view_of(TURNED)) is None


@pytest.mark.parametrize("game", [ConnectFour(), Hex(4), Othello(6), PAWNS], ids=str)
def test_a_turned_input_is_that_of_the_turned_game(game):
    view = view_of(game, sees_moves=not isinstance(game, ConnectFour))
    state = random_position(game, 3, random.Random(1))
    assert len(view.orders) == 1 + len(game.symmetries()) > 1
    for actions, order in zip(view.symmetries, view.orders, strict=True):
        mirror = replay(game, actions[state.moves])
        assert (view.planes(state).take(order) == view.planes(mirror).ravel()).all()


@pytest.mark.slow
@pytest.mark.parametrize("game", [Othello(4), PAWNS], ids=str)
def test_the_searches_show_it_its_planes_and_the_cache_saves_calls_and_changes_nothing(game):
    def run(cache, augment=False):
        seen = []

        def forward(planes):
            seen.extend(one.tobytes() for one in planes)
            values = np.sin(planes.reshape(len(planes), -1) @ np.arange(planes[0].size))
            return values, np.zeros((len(planes), view.actions))

        origin = {"net": "resnet", "observation": game.shapes().layout, "sees_moves": True}
        net = Net("spy", forward, origin | {"augment": augment})
        search = BatchSearch(Batch.from_states([state] * 8), net, 30, cache=cache)
        visits = [search.run().visits.tolist() for _ in range(2)]
        seeded("mcts-value:sims=1", game, net=net).act(state)
        return visits, seen

    view, state = view_of(game, sees_moves=True), random_position(game, 2, random.Random(2))
    (plain, all_seen), (cached, fewer) = run(0), run(1000)
    assert plain == cached
    assert len(fewer) < len(all_seen)
    assert all_seen[:8] == [view.planes(state).tobytes()] * 8
    turned = {view.planes(state).take(order).tobytes() for order in view.orders}
    assert turned >= set(run(0, augment=True)[1][:8]) != {all_seen[0]}


@pytest.mark.slow
def test_it_learns_from_and_to_moves():
    sizes = {"games": 64, "simulations": 16, "blocks": 1, "channels": 16, "batch_size": 32}
    net = train(game := Pawns(), out="run", rounds=10, opponents=(), uses=8, **sizes)
    assert net.precision == "int8"
    # Each side's leading pawn is a step from winning, unless it is taken.
    states = [random_position(game, 3, random.Random(seed)) for seed in range(40)]
    threatened = [
        one for one in states if one.outcome is None and (one.position.board[2] > 0).any()
    ]
    takes = [game.decode(net.policy(one).argmax())[2:] for one in threatened]
    hits = [one.position.board[cell] > 0 for one, cell in zip(threatened, takes, strict=True)]
    assert len(hits) > 5
    assert np.mean(hits) > 0.6


@pytest.mark.slow
def test_a_users_game_gets_sizes_planes_owners_openings_and_a_recipe_as_go_does():
    def declaring(size=2, level=1):
        def shapes(self):
            return dataclasses.replace(Hex.shapes(self), planes=2)

        def write_planes(self, position, planes):
            planes[0], planes[1] = level * (position.board == 1), position.board == 2

        hooks = {
            "write_planes": write_planes,
            "owners": lambda self, state: np.sign(state.position.board),
            "opening": lambda self, game, moves, random: (game, [game.size]),
            "recipe": lambda self: TINY | {"variants": [{"size": 3}], "shares": [1, 4]},
        }
        members = {name: hook(one) for name, one in hooks.items()}
        return variant(Hex(size), compiled=False, shapes=shapes, **members)

    game = declaring()
    net = train(game, out="run", rounds=2)
    games = list(self_play(game, net, Recipe.for_game(game)))
    assert {(one.game.size, one.moves[0], one.kept[0]) for one in games} == {(2, 2, 0), (3, 3, 0)}
    assert net.ownership(declaring(3).new_state()).shape == (3, 3)
    for other in (declaring(4), declaring(level=2)):
        with pytest.raises(ValueError, match="this game has other"):
            net.value(other.new_state())
    assert abs(load_net("run", any_game=True).value(declaring(4).new_state())) < 1
    with pytest.raises(ValueError, match=r"observations of .* have changed"):
        train(declaring(level=2), resume="run")
    assert train(game, resume="run", rounds=3).origin["rounds"] == 3
    assert seeded("onnx:path=run/net.onnx", game).act(game.new_state()) in range(4)
    with pytest.raises(ValueError, match="does not turn with the game's symmetries"):
        train(declaring(level=np.array([1, 2])), out="lopsided")
