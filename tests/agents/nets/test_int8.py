import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import numpy as np
import onnx
import pytest
import torch
from llvmlite import ir

import plain_int8
from helpers import random_position
from jigo.agents import load_net
from jigo.agents.nets.int8.convolution import convolve, tiles_of
from jigo.agents.nets.int8.model import Int8Model
from jigo.agents.nets.int8.paths import Avx2, Portable, Vnni, available_paths
from jigo.agents.nets.int8.rounding import round_filters
from jigo.agents.nets.loading import net_file
from jigo.agents.nets.onnx_file import OnnxFile
from jigo.agents.training.policy_head import PolicyHead
from jigo.agents.training.resnet import ResNet
from jigo.envs import Go


@pytest.fixture(params=[Vnni(), Avx2(), Portable()], ids=lambda path: path.name)
def path(request):
    if request.param.name not in [one.name for one in available_paths()]:
        pytest.skip(f"this processor has no {request.param.name}")
    return request.param


def tensors_of(name):
    return OnnxFile(net_file(name)).tensors()


def new_tensors(blocks, channels):
    torch.manual_seed(channels)
    module = ResNet(16, blocks, channels, PolicyHead(passes=1))
    module(torch.rand(4, 16, 5, 5))  # so that normalising does something
    return {name: tensor.numpy() for name, tensor in module.state_dict().items()}


def go_planes(size, count):
    chance, view = random.Random(size), load_net("go").view_of(Go(size).new_state())
    games = [Go(size, chance.uniform(-20, 20)) for _ in range(count)]
    states = [random_position(game, chance.randrange(size**2), chance) for game in games]
    return np.stack([view.planes(state) for state in states])


def assert_exact(model, planes):
    for position, found in zip(planes, zip(*model(planes), strict=True), strict=True):
        for ours, plain in zip(found, plain_int8.forward(model.weights, position), strict=True):
            np.testing.assert_array_equal(ours, plain)


@pytest.mark.slow
def test_every_board_size_gives_the_plain_references_bits(path):
    model = Int8Model(tensors_of("go-1"), 16, 1, path)
    for size in range(2, 20):
        assert_exact(model, go_planes(size, 2))
    for sides in ((1, 1), (6, 7), (7, 1), (2, 20), (3, 21), (1, 26), (26, 2), (2, 45)):
        assert_exact(model, np.random.default_rng(0).random((1, 16, *sides), np.float32))


@pytest.mark.slow
@pytest.mark.parametrize("channels", [4, 17, 64, 100, 512])
def test_every_width_gives_the_plain_references_bits(path, channels):
    tensors = new_tensors(1 if channels > 100 else 3, channels)
    assert_exact(Int8Model(tensors, 16, 1, path), go_planes(4, 2))


@numba.njit
def run_convolution(path, tiles, activations, filters, sums):
    convolve(path, tiles, activations, filters, sums)


@pytest.mark.slow
def test_the_worst_activations_overflow_nothing(path):
    assert_no_overflow(path)


class ImitatedVnni(Vnni):
    """VNNI's tiles on any processor, with its instruction written out as the manual defines it."""

    @staticmethod
    def multiply_add(builder, partial, activations, weights):
        wide = ir.VectorType(ir.IntType(32), 64)
        products = builder.mul(builder.zext(activations, wide), builder.sext(weights, wide))
        for byte in range(4):
            picks = partial.type([*range(byte, 64, 4)])
            partial = builder.add(partial, builder.shuffle_vector(products, products, picks))
        return partial


@pytest.mark.slow
def test_vnnis_tiles_are_exact_with_the_instruction_imitated():
    assert_no_overflow(ImitatedVnni())


def assert_no_overflow(path):
    rng = np.random.default_rng(0)
    filters = rng.standard_t(3, (16, 3, 3, 32))
    filters[:4], filters[4:8], filters[8], filters[9] = abs(filters[:4]), -abs(filters[4:8]), 1, -1
    filters[10], filters[10, 1, 1, :2] = 0, 1  # two of the largest weights in one product
    rounded = round_filters(filters)[0]
    packed = rounded.reshape(16, 3, 3, 2, 4, 4).transpose(1, 3, 4, 2, 0, 5).copy()
    for output, sign in np.ndindex(16, 2):
        board = np.uint8(127) * (rounded[output] * (1 - 2 * sign) > 0)
        activations, sums = board.reshape(9, 2, 16).swapaxes(0, 1).copy(), np.empty((9, 16), "i4")
        run_convolution(path, tiles_of(3, 3), activations, packed, sums)
        expected = plain_int8.convolve(board, rounded.transpose(1, 2, 3, 0))
        np.testing.assert_array_equal(sums, expected.reshape(9, 16))


def test_rounding_errs_by_under_a_step_and_its_errors_cancel():
    filters = np.random.default_rng(1).normal(size=(48, 3, 3, 48))
    rounded, steps = round_filters(filters)
    errors = rounded - filters / steps[:, None, None, None]
    assert abs(errors).max() < 1.01
    assert abs(errors.sum((1, 2))).max() < 1.01
    assert abs(errors.sum((1, 2, 3))).max() < 0.52
    assert rounded.std() > 12


def test_a_frozen_nets_answers_are_the_same_on_every_machine():
    state = Go(9).new_state()
    for action in (40, 41, 31, 49):
        state.play(action)
    assert load_net("go-1").value(state).hex() == "0x1.066a6c0000000p-3"


@pytest.mark.parametrize("name", ["go-1", "go"])
@pytest.mark.parametrize("size", [9, 19])
def test_8_bits_stay_close_to_float32(name, size):
    planes, view = go_planes(size, 48), load_net(name).view_of(Go(size).new_state())
    exact, rough = (load_net(name, kind).judge(view, planes) for kind in ("float32", "int8"))
    largest = 0.03 if (name, size) == ("go", 19) else 0.02
    assert 0 < abs(exact.values - rough.values).mean() < largest
    assert (exact.logits.argmax(1) == rough.logits.argmax(1)).mean() > 0.85


def test_a_net_that_corrects_its_rounding_is_exact_too_and_stays_so_when_pickled():
    assert_exact(pickle.loads(pickle.dumps(model := load_net("go").forward)), go_planes(5, 2))
    assert (pickle.loads(pickle.dumps(model)).weights.pooling >= 0).all()


def test_threads_and_pickles_give_the_same_answers():
    model, batches = Int8Model(tensors_of("go-1"), 16, 1), [go_planes(n, 16) for n in (5, 9)] * 8
    twin = pickle.loads(pickle.dumps(model))
    with ThreadPoolExecutor(4) as pool:
        for planes, found in zip(batches, pool.map(model, batches), strict=True):
            np.testing.assert_array_equal(found.logits, twin(planes).logits)


@pytest.mark.parametrize("shape", [(1, 15, 9, 9), (1, 16, 9, 0), (16, 9, 9)])
def test_planes_of_another_shape_never_reach_the_kernel(shape):
    with pytest.raises(ValueError, match="takes no planes of shape"):
        Int8Model(tensors_of("tictactoe"), 3, 0)(np.zeros(shape))
    with pytest.raises(ValueError, match="takes no planes of shape"):
        load_net("go").forward(np.zeros(shape))


@pytest.mark.parametrize("change", [lambda old: old[:, :-1], lambda old: old * np.nan])
def test_a_damaged_tensor_is_named(change):
    model = onnx.load(net_file("go-1"))
    (tensor,) = (one for one in model.graph.initializer if one.name == "blocks.2.second.matrix")
    damaged = change(onnx.numpy_helper.to_array(tensor))
    tensor.CopyFrom(onnx.numpy_helper.from_array(damaged, tensor.name))
    Path("net.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(
        ValueError, match=r"8 bits: it has no blocks\.2\.second\.matrix of 48 by 432"
    ):
        load_net("net.onnx")


@pytest.mark.parametrize(
    ("name", "precision", "message"),
    [("tiny5", "int8", "runs only in float32"), ("go", "int4", "precision must be")],
)
def test_a_precision_that_cannot_be_had_is_refused(name, precision, message):
    with pytest.raises(ValueError, match=message):
        load_net(name, precision)
