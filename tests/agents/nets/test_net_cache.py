import numba
import pytest

from helpers import seeded
from jigo.agents import Budget, load_net
from jigo.agents.nets.net import Net
from jigo.agents.search.cache import new_cache, slot_of
from jigo.envs import Go
from jigo.envs.game import replay


def counting(net):
    sizes, forward = [], net.forward
    return Net("counting", lambda one: sizes.append(len(one)) or forward(one), net.origin), sizes


def test_the_cache_spares_the_net_and_gives_the_answers_that_it_gave():
    net, sizes = counting(load_net("go-1"))
    agent, state = seeded("mcts-value:reuse=false,batch=1", Go(5), net=net), replay(Go(5), [11, 7])
    sizes.clear()
    first, asked = agent.analyse(state, Budget(400), top=9), sum(sizes)
    assert asked < 380  # transpositions
    assert agent.analyse(state, Budget(400), top=9) == first
    assert sum(sizes) < asked + 10  # a few keys shared a slot
    assert agent.analyse(replay(Go(5, -30), [11, 7]), Budget(50)).value > 0.9
    assert agent.analyse(replay(Go(5, 40), [11, 7]), Budget(50)).value < -0.9


def test_the_cache_tells_turns_passes_and_kos_apart():
    def key(state):
        return state.game.key(state.position)

    ko = replay(Go(4), [1, 2, 4, 7, 9, 10, 15, 5, 6])
    states = [ko, ko.copy(), ko.copy(), ko.copy()]
    states[1].set_up(to_play=1)  # the same, with the ko lifted
    states[2].set_up(to_play=0)
    states[3].play(16)
    assert len({key(state) for state in states}) == 4
    assert key(replay(Go(4), [1, 2, 4])) == key(replay(Go(4), [4, 2, 1]))


@pytest.mark.parametrize("key", [-(2**63), -5, 5, 2**63 - 1])
def test_a_key_has_the_same_slot_as_python_and_compiled(key):
    cache = new_cache(1001, 3)
    compiled = numba.njit(lambda cache, key: slot_of(cache, key))
    assert slot_of(cache.keys, key) == compiled(cache.keys, key) == key % 2**64 % 1001
