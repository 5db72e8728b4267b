import json
import queue
import threading

import pytest

from helpers import SETTLED, arena, go_diagram, wait_until
from jigo.arena.servers.messages import read_request
from jigo.arena.servers.worker import Worker

CHOOSE = {"type": "choose", "requestId": "a", "game": "go", "size": 9, "moves": [40, 30]}
ENDLESS = {"agent": "mcts:seconds=1000"}


class Client:
    """A port, and the worker at its other end."""

    def __init__(self, **options):
        self.requests, self.replies = queue.SimpleQueue(), queue.SimpleQueue()
        self.receive, self.send = self.requests.get, self.replies.put
        self.worker = Worker(self, **options)
        self.thread = threading.Thread(target=self.worker.run, daemon=True)
        self.thread.start()

    def choose(self, **fields):
        self.requests.put(json.dumps(CHOOSE | fields))
        return self

    def cancel(self, name):
        self.requests.put(json.dumps({"type": "cancel", "requestId": name}))
        return self

    def reply(self):
        return json.loads(self.replies.get(timeout=120))

    def wait_for_search(self):
        wait_until(lambda: any(task.is_searching for task in [*self.worker._unanswered.values()]))


@pytest.fixture
def client():
    client = Client()
    yield client
    client.requests.put(None)
    client.thread.join(60)
    assert not client.thread.is_alive()
    assert client.replies.empty()


def test_a_count_and_a_seed_make_a_timed_level_repeatable(client):
    one, same, other = (
        client.choose(agent="level5", maxSimulations=500, seed=seed).reply() for seed in (1, 1, 2)
    )
    assert one == same != other
    assert (one["type"], one["requestId"], one["simulations"]) == ("result", "a", 500)
    assert [set(move) for move in one["topMoves"]] == [
        {"move", "visits", "winRate", "prior", "line"}
    ] * 3
    assert one["move"] == one["topMoves"][0]["move"]


def test_against_a_person_any_agent_passes_once_the_game_is_settled(client):
    board = go_diagram(SETTLED).board.ravel().tolist()
    black, white = ([at for at in range(81) if board[at] == stone] for stone in (1, -1))
    position = {
        "moves": [],
        "setup": {"black": black, "white": white},
        "agent": "level3",
        "seed": 0,
    }
    assert client.choose(**position).reply()["move"] != 81
    assert client.choose(**position, againstPerson=True).reply()["move"] == 81
    assert client.choose(agent="level3", againstPerson=True).reply()["move"] != 81


def test_against_a_person_the_search_counts_whites_compensation():
    message = CHOOSE | {"moves": [], "komi": 0.5, "handicap": 4, "againstPerson": True}
    asked = [read_request(message | {"rules": rules}, {}) for rules in ("chinese", "aga")]
    assert [one.rules.for_search(one.state).game.komi for one in asked] == [4.5, 3.5]
    assert read_request(message | {"againstPerson": False}, {}).rules is None


def test_agents_that_do_not_search_and_other_positions(client):
    client.requests.put(
        '{"type":"choose","requestId":1,"game":"tictactoe","moves":[0,3,1],"agent":"mlp"}'
    )
    assert client.reply()["move"] == 2
    setup = {"black": [1], "white": [0], "toPlay": 0}
    assert client.choose(moves=[], setup=setup, agent="level2").reply()["move"] == 9


def test_only_its_own_cancel_ends_a_search(client):
    client.choose(**ENDLESS).wait_for_search()
    client.cancel("b").requests.put("{")
    assert client.reply()["type"] == "error"  # so the other cancel has been heard
    assert client.replies.empty()
    reply = client.cancel("a").cancel("a").reply()
    assert (reply["type"], reply["requestId"]) == ("result", "a")


def test_a_waiting_request_can_be_cancelled_and_an_id_is_used_once(client):
    client.choose(**ENDLESS).choose(**ENDLESS, requestId="b").choose(requestId="b")
    assert "still unanswered" in client.reply()["message"]
    for name in "ba":
        reply = client.cancel(name).reply()
        assert (reply["type"], reply["requestId"]) == ("result", name)
        assert reply["move"] in set(range(82)) - {30, 40}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"moves": [40, 40]}, "move 2 (E5) is illegal: the point is occupied"),
        ({"moves": [81, 81]}, "the game is over"),
        ({"moves": [1.0]}, "move 1 (1.0) is illegal"),
        ({"moves": "40"}, "moves must be a list"),
        ({"size": 1000}, "board size"),
        ({"game": "chess"}, "game must be"),
        ({"setup": {"black": 3}}, "setup is for Go"),
        ({"handicap": 1}, "takes 2 to 9 stones"),
        ({"edits": [{"after": 3}]}, "from 0 to 2"),
        ({"edits": [{"after": 1, "red": []}]}, "an edit is for Go"),
        ({"edits": 3}, "a list of objects"),
        ({"againstPerson": 1}, "true or false"),
        ({"maxSimulations": -1}, "maxSimulations"),
        ({"maxSimulation": 5}, "unknown field 'maxSimulation'"),
        ({"type": "dance"}, "type must be"),
        ({"agent": "agent.py:Agent"}, "agent must be one of"),
        ({"agent": "json:loads"}, "agent must be one of"),
        ({"agent": "mcts:x.py:Agent"}, "key=value"),
        ({"agent": "gtp:cmd=true"}, "agent must be one of"),
        ({"agent": "mlp:weights=file"}, "does not accept the option 'weights'"),
        ({"agent": "mcts-value:net=file.onnx"}, "net must be"),
        ({"agent": "minimax:depth=9"}, "depth must be"),
        ({"agent": "mcts:memory=60000"}, "memory must be"),
        ({"agent": "mlp"}, "only tic-tac-toe"),
    ],
    ids=str,
)
def test_bad_requests_get_an_error(client, fields, message):
    reply = client.choose(**fields).reply()
    assert (reply["type"], reply["requestId"]) == ("error", "a")
    assert message in reply["message"]


def test_a_host_can_bound_the_time_name_agents_and_hang_up():
    client = Client(max_seconds=0, agents={"mine": "rave:seconds=1000"})
    assert client.choose(agent="mine").reply()["simulations"] == 0
    client = Client().choose(**ENDLESS)
    client.wait_for_search()
    client.worker.abandon()
    client.requests.put(None)
    client.thread.join(60)
    assert (client.thread.is_alive(), client.replies.empty()) == (False, True)


def test_the_command_outlives_bad_lines_and_answers_before_it_ends():
    lines = ["nonsense", "[]", "", "[" * 60_000, "x" * 10**6, "\udcff", '{"type": "cancel"}']
    lines.append(json.dumps(CHOOSE | {"maxSimulations": 100}))
    done = arena("worker", input="\r\n".join(lines), errors="surrogateescape")
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert [reply["type"] for reply in replies] == ["error"] * 6 + ["result"]
    assert "over the limit" in replies[3]["message"]
    assert (done.returncode, done.stderr) == (0, "")
