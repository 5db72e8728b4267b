import hashlib
import subprocess
import sys

import numpy as np
import pytest

from helpers import play_game, tictactoe_position
from jigo.agents import load_net, make_agent
from jigo.agents.nets.loading import SHIPPED_NETS, net_file, open_net
from jigo.agents.nets.weight_files import SHIPPED
from jigo.agents.training.tiny5 import Tiny5, export_tiny5
from jigo.envs import ConnectFour, Go, Hex, Othello, TicTacToe
from jigo.envs.game import replay

THREE = [12, 7, 11]
FIVE_BOARDS = [{}, {"black": [12]}, {"white": [12]}, {"black": THREE}, {"white": THREE}]


def five_values(net, to_play=0):
    states = [Go(5, 0).new_state() for _ in FIVE_BOARDS]
    for state, stones in zip(states, FIVE_BOARDS, strict=True):
        state.set_up(**stones, to_play=to_play)
    return [net.value(state) for state in states]


@pytest.mark.slow
def test_tiny5_before_training():
    module = Tiny5()
    assert sum(weights.numel() for weights in module.parameters()) == 521
    net, expected = open_net(export_tiny5(module, {}), "new"), [244, 338, 406, 284, 337]
    assert five_values(net) == pytest.approx(np.divide(expected, 10_000), abs=5e-5)
    assert five_values(net, to_play=1) == [-value for value in five_values(net)]


def test_tiny5_after_training():
    empty, black, white, three_black, three_white = five_values(load_net("tiny5"))
    assert abs(empty) < 0.15
    assert three_white < min(white, -0.7) <= white < 0 < black <= max(black, 0.7) < three_black


@pytest.mark.parametrize("seat", [0, 1])
def test_tiny5_plays_either_colour(seat):
    agents = [make_agent("mcts-value:net=tiny5"), make_agent("level1")][:: 1 - 2 * seat]
    assert [play_game(Go(5, 0), agents, seed).outcome.winner for seed in range(4)] == [seat] * 4


def test_shipped_nets_are_small_and_say_how_they_were_made():
    assert max(path.stat().st_size for path in SHIPPED.iterdir()) < 2_000_000
    for name in SHIPPED_NETS:
        origin = load_net(name).origin
        assert origin["command"].startswith("python -m arena train")
        assert f"--seed {origin['seed']}" in origin["command"]
        assert origin["cpu_hours"] > 0


def test_values_and_policies_are_for_the_side_to_move():
    net = load_net("tictactoe")
    assert net.value(tictactoe_position(0, 3, 1, 4)) > 0.5
    assert net.value(tictactoe_position(0, 1, 4, 8, 6)) < -0.5
    assert net.value(tictactoe_position(0, 3, 1, 4, 2)) == -1
    policy = net.policy(tictactoe_position(0, 4, 1))
    assert (policy.argmax(), policy.sum(), policy[4]) == (2, pytest.approx(1), 0)


@pytest.mark.parametrize(
    ("name", "size"),
    [("go-1", 5), ("go-1", 9), ("go-1", 13), ("go-2", 7), ("go-2", 9), ("go-2", 13)],
)
def test_the_go_nets_read_the_komi_for_both_colours_up_to_13x13(name, size):
    values = [load_net(name).value(Go(size, komi).new_state()) for komi in (-40, 40)]
    assert values[0] > 0.5 > -0.5 > values[1]
    whites = [load_net(name).value(replay(Go(size, komi), [size**2 // 2])) for komi in (40, -40)]
    assert whites[0] > 0.5 > -0.5 > whites[1]


@pytest.mark.parametrize("precision", ["int8", "float32"])
@pytest.mark.parametrize(("size", "margin"), [(2, 1), (3, 9), (4, 2), (5, 25)])
def test_the_go_net_knows_who_wins_the_solved_boards(size, margin, precision):
    net, gaps = load_net("go", precision), np.arange(2.5, 100, 0.5)
    for gap in (*gaps, *-gaps):
        assert gap * net.value(Go(size, margin - gap).new_state()) > 0, gap


@pytest.mark.parametrize("size", range(6, 20))
def test_the_go_net_reads_the_komi_on_every_larger_board(size):
    for moves, side in (([], 1), ([size**2 // 2], -1)):
        values = [load_net("go").value(replay(Go(size, komi), moves)) for komi in (-40, 50)]
        assert side * values[0] > 0.5 > -0.5 > side * values[1]


def test_the_search_softens_the_policy_as_the_net_or_the_spec_says():
    def priors(options):
        return make_agent(f"mcts-value:sims=2,{options}").analyse(state).priors

    state = replay(Go(5), [12, 7])
    own = priors("policy_temperature=1")
    assert priors("net=go") == pytest.approx(own ** (1 / 2.2) / (own ** (1 / 2.2)).sum(), abs=1e-5)
    assert (priors("net=go-2") == priors("net=go-2,policy_temperature=1")).all()
    with pytest.raises(ValueError, match="policy_temperature"):
        make_agent("mcts-value:policy_temperature=0")


def test_the_search_explores_as_the_net_or_the_spec_says():
    def visits(options):
        agent = make_agent(f"mcts-value:sims=600,{options}")
        agent.reset(Go(7), 0)
        return agent.analyse(replay(Go(7), [24, 17])).policy.tolist()

    assert visits("net=go-2") == visits("net=go-2,c=1.5,c_growth=0")
    assert visits("net=go-3") == visits("net=go-3,c=0.8,c_growth=0.35") != visits("c=1.5")
    level, growing = (np.count_nonzero(visits(f"c_growth={one}")) for one in (0, 10))
    assert growing > level
    with pytest.raises(ValueError, match="c_growth"):
        make_agent("mcts-value:c_growth=-1")


def test_the_go_net_reads_the_komi_on_19x19():
    values = [load_net("go").value(Go(19, komi).new_state()) for komi in (-40, -10, 25, 40)]
    assert values[0] > values[1] > 0.2 > -0.2 > values[2] > values[3]


@pytest.mark.parametrize(
    "spec", ["mcts-value", "mcts-value:mix=0.5", "mcts-value:prior=uniform,sims=1000"]
)
def test_it_never_loses_to_minimax(spec):
    agents = [make_agent(spec), make_agent("minimax")]
    for seed in range(16):
        assert play_game(TicTacToe(), agents[:: 1 - 2 * (seed % 2)], seed).outcome.winner is None


@pytest.mark.parametrize("size", [7, 9])
def test_it_beats_level_3(size):
    agents = [make_agent("mcts-value:sims=50"), make_agent("level3")]
    assert [play_game(Go(size), agents, seed).outcome.winner for seed in range(3)] == [0] * 3


@pytest.mark.parametrize("game", [ConnectFour(), Hex(), Othello()], ids=str)
def test_the_games_own_net_beats_a_plain_search_of_twenty_times_its_size(game):
    agents = [make_agent("mcts-value:sims=50"), make_agent("mcts:sims=1000")]
    winners = [play_game(game, agents[:: 1 - 2 * (at % 2)], at).outcome.winner for at in range(4)]
    assert winners == [0, 1, 0, 1]


def test_playing_imports_neither_torch_nor_onnx_runtime():
    code = (
        "import sys; from jigo.agents import make_agent; from jigo.envs import Go, TicTacToe; "
        "[make_agent('mcts-value').act(game.new_state()) for game in (Go(), TicTacToe())]; "
        "print({'torch', 'onnxruntime'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("go-1", "41b53e06eafd73547e57299e75b7979bf64aef0e5be1c1cf0c4f8f83511a1ef3"),
        ("go-2", "e288133d0a5412507f767b5d743ae7965c9410f309de934143ddf0a2c874580a"),
        ("go-3", "98086958ebbe4e91f73451b3ceabc94c7c757f8467a770a791323e3dc438de6b"),
        ("connect-four-1", "ef546f01c844eb60804a02c80a1c284e71e4e1aa983eecdee2d2b67502d7bb9b"),
        ("hex-1", "87d2bd2c40af8f7b0bd173d57acc69f7798076419cfbb789e6b64bba117ec8ff"),
        ("othello-1", "6cac8b53a14887dd44270e9a9413e404f0de3c447c37540b7123673809544c45"),
    ],
)
def test_frozen_nets_never_change(name, digest):
    assert hashlib.sha256(net_file(name).read_bytes()).hexdigest() == digest


def test_go_means_the_newest_net():
    assert net_file("go") == net_file("go-3")


@pytest.mark.parametrize("name", ["go-1", "go"])
def test_ownership_is_for_the_side_to_move_and_sees_a_dead_stone(name):
    state = Go(7).new_state()
    state.set_up(black=range(3, 49, 7), white=[*range(4, 49, 7), 21])
    blacks = load_net(name).ownership(state)
    state.set_up(to_play=1)
    for ownership in (blacks, -load_net(name).ownership(state)):
        assert ownership[:, :4].min() > 0 > ownership[:, 4:].max()
