"""What a declared board and a declared layout give a user's game."""

from dataclasses import dataclass, replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from jigo.agents import BatchedPolicy, BatchSearch, load_net
from jigo.arena.evaluation import evaluate
from jigo.arena.runs.openings import choose_openings, opening_for
from jigo.envs import Batch, Board, Rules, Shapes, check_game
from jigo.envs.declared import parse_action
from jigo.envs.game import replay
from jigo.envs.identity import identify
from own_games import variant

FIELDS = [("cells", "i1", (3, 4)), ("turn", "i1"), ("won", "?")]


def steps(action):
    """From a cell to the one above it, or else below. The last action is a pass."""
    row, column = divmod(action % 8, 4)
    cells = [(row + 1, column), (row, column)]
    return [] if action == 16 else cells[:: 1 if action < 8 else -1]


BOARD = Board("cells", actions=steps, pieces=({1: "w", 3: "W"}, {-1: "b"}))


@dataclass(frozen=True)
class Race(Rules):
    """Pawns step forward, onto anything, and the first to cross wins. Its planes come first."""

    compiled = False
    board: Board = BOARD
    layout: str | None = "channels_first"

    def shapes(self):
        return Shapes(17, (2, 3, 4), FIELDS, layout=self.layout, board=self.board)

    def start(self, position):
        position.cells[0], position.cells[2] = -1, 1

    def to_play(self, position):
        return position.turn

    def write_mask(self, position, mask):
        for action in range(8 * position.turn, 8 * position.turn + 8):
            mask[action] = position.cells[steps(action)[0]] == 1 - 2 * position.turn
        mask[16] = position.turn == 0

    def play(self, position, action):
        if action < 16:
            source, target = steps(action)
            position.cells[target], position.cells[source] = position.cells[source], 0
            position.won = target[0] != 1 or not (position.cells == 2 * position.turn - 1).any()
        position.turn ^= 1

    def is_over(self, position):
        return position.won

    def margin(self, position):
        return 2 * position.turn - 1

    def write_observation(self, position, player, observation):
        observation[:] = position.cells == 1 - 2 * player, position.cells == 2 * player - 1


def test_a_board_gives_text_and_names():
    check_game(game := Race(), games=2)
    state = replay(game, [5])
    assert str(state) == "   a b c d\n 3 b b b b\n 2 . w . .\n 1 w . w w"
    assert [game.action_name(action) for action in (5, 9, 16)] == ["b1b2", "b3b2", "pass"]
    assert [parse_action(state, text) for text in (" B3-b2", "PASS", "a1 a2")] == [9, 16, 4]
    with pytest.raises(ValueError, match="'9' is not a move, such as a3a2 or b3b2"):
        parse_action(state, "9")
    with pytest.raises(ValueError, match="a1a2 is illegal"):
        state.play(4)


def test_openings_take_the_names_and_avoid_the_pass():
    Path("openings.txt").write_text("b1b2 a3a2\n16, D3-D2\n")
    assert choose_openings(Race(), "openings.txt") == [[5, 8], [16, 11]]
    assert {opening_for(Race(), 1, 0, number)[0] for number in range(40)} == {4, 5, 6, 7}


def fitted(board, actions=12):
    return Shapes(actions, (1,), FIELDS, board=board).board


def test_hexagons_columns_and_wide_boards():
    position = Race().new_state().position
    hexagons = fitted(Board("cells", cells="hexagons", rows_from="top"), 14)
    assert hexagons.to_text(position) == "   a b c d\n  1 O O O O\n   2 . . . .\n    3 X X X X"
    assert [hexagons.action_name(action) for action in (1, 11, 13)] == ["b1", "d3", "action 13"]
    assert fitted(Board("cells", actions="columns")).action_name(3) == "d"
    seeds = fitted(Board(lambda _: [0, 12, 1], shape=(1, 3), pieces=({}, {})))
    assert seeds.to_text(position) == "    a  b  c\n 1  . 12  1"
    wide = fitted(Board(np.zeros, shape=(1, 60)), 60)
    assert [wide.action_name(action) for action in (25, 26, 53)] == ["z1", "aa1", "bb1"]
    twins = fitted(Board("cells", actions=lambda action: [(0, action // 2)]), 3)
    assert [twins.action_name(action) for action in range(3)] == ["a3/0", "a3/1", "b3"]


@pytest.mark.parametrize("cells", ["squares", "points", "hexagons"])
def test_the_picture_shows_the_pieces_the_edges_and_the_last_move(cells):
    colours, edges = ("white", "#f00", "#00f"), (["left"], ["right"])
    game = Race(replace(BOARD, cells=cells, colours=colours, edges=edges))
    env = gymnasium.make("jigo/Game-v0", game=game, render_mode="rgb_array", screen_height=240)
    assert "rgb_array" in env.metadata["render_modes"]
    start, state = game.new_state().picture(240), replay(game, [4])
    red, blue = (np.argwhere((start == one).all(2)) for one in ([255, 0, 0], [0, 0, 255]))
    assert red[:, 0].mean() > 130 > 110 > blue[:, 0].mean()
    assert red[:, 1].min() < blue[:, 1].min() < red[:, 1].max() < blue[:, 1].max()
    marker = np.argwhere((state.picture(240) != game.to_picture(state.position, 240)).any(2))
    assert marker[:, 0].mean() == pytest.approx(120, abs=2)
    assert marker[:, 1].max() < 100


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Board(3), "a field's name or a function"),
        (lambda: Board("cells", cells="hex"), "'squares', 'points' or 'hexagons'"),
        (lambda: Board("cells", actions="rows"), "'cells' or 'columns'"),
        (lambda: Board("cells", shape=12), r"\(rows, columns\)"),
        (lambda: Board("cells", pieces="XO"), "symbols for each player"),
        (lambda: Board("cells", edges=("top", "left")), "sides for each player"),
        (lambda: Board("cells", edges=(["north"], [])), "an edge must be"),
        (lambda: Board("cells", colours=("red", "blue")), "colours are three"),
        (lambda: fitted("cells"), "must be a jigo.envs.Board"),
        (lambda: fitted(Board("board")), "none of the fields"),
        (lambda: fitted(Board(len)), "give it shape="),
        (lambda: fitted(Board("cells"), 4), "12 cells, and the game 4 actions"),
        (lambda: Shapes(3, (4,), FIELDS, layout="channels_last"), "is for three axes"),
        (lambda: Shapes(3, (4,), FIELDS, planes=2), "planes need a layout"),
        (lambda: Race(layout="channels_last").shapes(), r"a board of \(2, 3\), and the board is"),
        (lambda: check_game(Race(replace(BOARD, grid=lambda _: [1]))), "integers of shape"),
        (lambda: check_game(Race(replace(BOARD, actions=lambda _: (3, 0)))), "up to two"),
        (
            lambda: check_game(
                Race(replace(BOARD, actions="cells", grid="cells", colours=("mud",) * 3))
            ),
            "mud",
        ),
        (
            lambda: check_game(Race(replace(BOARD, actions=lambda one: steps((one + 1) % 16)))),
            "most moves change none of the cells",
        ),
    ],
)
def test_a_wrong_declaration_is_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize(
    ("layout", "shape"),
    [("channels_first", (2, 3, 4)), ("channels_last", (3, 4, 2)), ("flat", (24,))],
)
def test_planes_that_come_first_reach_every_net_in_its_own_layout(layout, shape):
    game, given = Race(), []
    planes = game.new_state().observe(0)
    expected = (np.moveaxis(planes, 0, -1) if layout == "channels_last" else planes).reshape(shape)

    def net(seen):
        given.append(seen[0])
        return np.zeros(len(seen)), np.zeros((len(seen), 17))

    def policy(seen, masks):
        net(seen)
        return masks.argmax(1)

    options = {"game": game, "seat": 0, "observation": layout}
    for use in (
        lambda: load_net(net, observation=layout).value(game.new_state()),
        lambda: BatchSearch(Batch(game, 1), net, 1, observation=layout).run(),
        lambda: BatchedPolicy(policy, layout).act(game.new_state()),
        lambda: evaluate(game, BatchedPolicy(policy, layout), games=2, openings=0),
        lambda: given.append(gymnasium.make("jigo/Game-v0", **options).reset()[0]),
        lambda: net(gymnasium.make_vec("jigo/Game-v0", 1, **options).reset()[0]),
    ):
        given.clear()
        use()
        assert np.array_equal(given[0], expected)


def test_a_net_notices_planes_that_are_newly_declared_first_and_no_other_declaration():
    plain = identify(Race(None, None))
    assert identify(Race(BOARD, "flat")) == plain
    assert identify(Race()).rules == plain.rules
    assert identify(Race()).observations != plain.observations
    assert identify(variant(Race(None, "channels_last"))) == plain
