"""A stand-in for a GPU. It computes on the CPU, and refuses what CUDA or Apple's MPS refuses:
mixing with CPU tensors, NumPy, float64, and `foreach=True` in gradient clipping.

It changes torch for good, so it runs as a script in a process of its own."""

import sys

import pytest
import torch
from pytorch_lightning import Trainer
from pytorch_lightning.accelerators import CPUAccelerator
from pytorch_lightning.strategies import SingleDeviceStrategy
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

from datamodules.artificial.datamodule import ArtificialDataModule
from datamodules.grammar.datamodule import GrammarDataModule
from datamodules.treebank.datamodule import TreebankDataModule
from datamodules.unimorph.datamodule import UniMorphDataModule
from datamodules.word_order.datamodule import WordOrderDataModule
from zoo import load
from zoo.lesions import lesion, parts
from zoo.mcnam import AdaptiveMCNAM, Analyser, GatedLearner
from zoo.nas import FoundNet, Search, Settings
from zoo.parser import PaperParser, TreebankParser
from zoo.training.quiet import quiet_lightning

_setup_privateuseone_for_python_backend("far")
torch.far.get_amp_supported_dtype = lambda: [torch.float16]
FAR, aten = torch.device("far", 0), torch.ops.aten
INDEXING = {aten.index, aten.index_put_, aten.index_put, aten._index_put_impl_}


class Far(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, inner):
        if inner.dtype == torch.float64:
            raise TypeError("this device has no float64")
        layout = {"strides": inner.stride(), "storage_offset": inner.storage_offset()}
        with torch.inference_mode(inner.is_inference()):
            wrapper = cls._make_wrapper_subclass(
                cls, inner.shape, dtype=inner.dtype, device=FAR, **layout
            )
        wrapper.inner = inner
        return wrapper

    def numpy(self, force=False):
        assert force, "NumPy needs a CPU tensor"
        return self.inner.numpy(force=True).copy()

    def tolist(self):
        return self.inner.tolist()

    @classmethod
    def __torch_dispatch__(cls, func, types, args, kwargs=None):
        return _run(func, args, kwargs or {})


def _run(func, args, kwargs):
    if func.overloadpacket in (aten.to, aten.type_as):  # in inference mode, these arrive whole
        with _Factories():
            return func.decompose(*args, **kwargs)
    tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
    far = {id(tensor.inner): tensor for tensor in tensors if isinstance(tensor, Far)}
    may_mix = func.overloadpacket is aten.copy_
    if far and func.overloadpacket is aten._foreach_norm:
        raise RuntimeError("this device has no foreach=True")
    if func.overloadpacket in INDEXING:
        may_mix = isinstance(args[0], Far) and all(
            isinstance(x, Far) or not x.ndim for x in args[2:3]
        )
    if (
        far
        and not may_mix
        and any(tensor.ndim and not isinstance(tensor, Far) for tensor in tensors)
    ):
        raise RuntimeError(f"{func} mixes devices")
    is_far = torch.device(kwargs["device"]).type == "far" if kwargs.get("device") else bool(far)
    if kwargs.get("device"):
        kwargs = kwargs | {"device": torch.device("cpu")}
    args, kwargs = tree_map(
        lambda leaf: leaf.inner if isinstance(leaf, Far) else leaf, (args, kwargs)
    )
    is_near = {id(tensor) for tensor in tensors}

    def wrapped(result):
        if not isinstance(result, torch.Tensor) or not is_far or id(result) in is_near:
            return result
        return far[id(result)] if id(result) in far else Far(result)

    return tree_map(wrapped, func(*args, **kwargs))


class _Factories(TorchDispatchMode):
    def __torch_dispatch__(self, func, types, args, kwargs=None):
        return _run(func, args, kwargs or {})


def _tensor(data, device=None, make=torch.tensor, **options):
    return make(data, **options).to(device or "cpu")


def _lstm_cell(inputs, state, input_weight, recurrent, *biases):
    net = inputs @ input_weight.T + state[0] @ recurrent.T + sum(biases)
    write, keep, content, read = net.chunk(4, -1)
    cell = keep.sigmoid() * state[1] + write.sigmoid() * content.tanh()
    return read.sigmoid() * cell.tanh(), cell


def _lstm(inputs, start, weights, *_, **__):
    states = [(start[0][0], start[1][0])]
    for step in inputs:
        states.append(_lstm_cell(step, states[-1], *weights))
    return torch.stack([state[0] for state in states[1:]]), *(state[None] for state in states[-1])


class _Accelerator(CPUAccelerator):
    def setup_device(self, device):
        pass


def main(forms, treebank):
    # These go past the dispatcher, or to kernels that only CUDA has.
    torch.tensor, torch.lstm, torch._VF.lstm, torch.lstm_cell = _tensor, _lstm, _lstm, _lstm_cell
    Far.new_tensor = lambda self, data: _tensor(data, FAR, dtype=self.dtype)
    # torch would choose foreach by itself on a custom device, as it does not on MPS.
    torch.nn.utils.clip_grad._has_foreach_support = lambda *_: False
    torch.set_num_threads(1)  # the stand-in holds only in this thread
    torch.autograd.set_multithreading_enabled(False)
    words, patterns = ArtificialDataModule(), WordOrderDataModule(lengths=[2, 3])
    with _Factories(), quiet_lightning():
        with pytest.raises(RuntimeError, match="mixes devices"):
            torch.ones(2, device=FAR) + torch.ones(2)
        with pytest.raises(TypeError, match="float64"):
            torch.ones(2, device=FAR).double()
        with pytest.raises(RuntimeError, match="foreach"):
            torch.nn.utils.get_total_norm([torch.ones(2, device=FAR)], foreach=True)
        for name in "mcnam-tgl", "mcnam-v2-suffix", "parser-paper", "parser-fr", "nas-korean":
            model = load(name)
            wanted = str(model.predict(model.card["examples"])[0])
            assert str(model.to(FAR).predict(model.card["examples"])[0]) == wanted
            assert lesion(model, parts(model)[0], noise=1).predict(model.card["examples"])
        assert Search(patterns, Settings(population=4, generations=0, steps=3), "far:0").run()
        for model, data in [
            (AdaptiveMCNAM(interference=1.0), words),
            (GatedLearner(), words),
            (Analyser(), UniMorphDataModule(forms)),
            (TreebankParser(roles={"foresight": 4, "muon": True}), TreebankDataModule(treebank)),
            (PaperParser(), GrammarDataModule(10, 4)),
            (FoundNet({"layers": [{"units": 3, "recurrent": True, "dropout": 0.2}]}), patterns),
        ]:
            place = {"accelerator": _Accelerator(), "strategy": SingleDeviceStrategy(FAR)}
            Trainer(max_epochs=1, barebones=True, **place).fit(model, data)
            assert model.evaluate(data.rows("test"))


if __name__ == "__main__":
    main(*sys.argv[1:])
