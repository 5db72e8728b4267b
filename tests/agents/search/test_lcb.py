import numpy as np
import pytest

from helpers import go_position, seeded
from jigo.agents import make_agent
from jigo.agents.search.analysis import tried_moves
from jigo.agents.search.lcb import highest_bound_first
from jigo.agents.search.tree import DRAW, LOSS, UNPROVEN, WIN, new_tree
from jigo.envs import Go


def move(visits, mean, deviation=0.3, proof=UNPROVEN):
    return {"visits": visits, "mean": mean, "mean_square": mean**2 + deviation**2, "proof": proof}


@pytest.mark.parametrize(
    ("second", "chosen"),
    [
        (move(50, 0.2), 1),
        (move(50, 0.03), 0),
        (move(50, 0.2, deviation=0.7), 0),
        (move(15, 0.9), 1),
        (move(14, 0.9), 0),
        (move(20, 0, deviation=0.9, proof=DRAW), 1),
        (move(1, 1, proof=WIN), 1),
        (move(500, -1, proof=LOSS), 0),
    ],
)
def test_the_most_visited_move_yields_only_to_one_that_is_surely_better(second, chosen):
    tree = new_tree(3, 2)
    tree.nodes[:] = 0
    tree.nodes["first_child"][0], tree.nodes["child_count"][0] = 1, 2
    tree.nodes["action"][1:] = 0, 1
    for index, fields in enumerate((move(100, 0.0), second), 1):
        for name, value in fields.items():
            tree.nodes[name][index] = value
    ranking = highest_bound_first(tried_moves([tree]), tree)
    assert [one.action for one in ranking] == [chosen, 1 - chosen]


def test_a_node_keeps_the_mean_square_of_its_results():
    def net(boards):
        return np.where(boards[:, 0, :, :2].sum((1, 2)) % 2, 0.5, -0.5)

    state = go_position("C3", size=7)
    agent = make_agent("mcts-value:observation=channels_last,sims=300", net=net)
    agent.analyse(state)
    (tree,) = agent._kept[1]
    nodes = tree.nodes[1 : tree.used[0]]
    visited = nodes[nodes["visits"] > 0]
    assert (abs(visited["mean"]) < 0.4).any()
    assert visited["mean_square"] == pytest.approx(0.25)


def test_the_choice_changes_the_move_and_not_the_search():
    state, differences = Go(9).new_state(), 0
    for _ in range(30):
        by_bound, by_visits = (
            seeded(f"mcts-value:net=go-1,sims=100{option}", state.game).analyse(state)
            for option in ("", ",choice=visits")
        )
        assert by_bound.policy.tolist() == by_visits.policy.tolist()
        assert by_visits.policy[by_visits.action] == by_visits.policy.max()
        assert by_bound.top_moves[0].action == by_bound.action
        differences += by_bound.action != by_visits.action
        state.play(by_bound.action)
    assert 0 < differences < 15


def test_an_unknown_choice_is_refused():
    with pytest.raises(ValueError, match=r"choice.*lcb.*visits"):
        make_agent("mcts-value:choice=best")
