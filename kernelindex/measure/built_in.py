"""The problems that need no files. A change to one makes it another operation in every index."""

from dataclasses import dataclass
from textwrap import dedent
from typing import Any

_HEADING = "# SPDX-License-Identifier: CC0-1.0\nimport torch\n\n"
_INPUT_MAKER = "make_inputs"


@dataclass(frozen=True)
class BuiltIn:
    name: str
    family: str
    description: str
    # Each is its name and its axes, such as `x rows hidden`, and is bf16 unless `dtypes` says.
    inputs: tuple[str, ...]
    output: str
    reference: str
    axes: tuple[str, ...]
    # The value of each axis, in each case.
    gpu_cases: tuple[tuple[int, ...], ...]
    cpu_cases: tuple[tuple[int, ...], ...]
    dtypes: tuple[tuple[str, str], ...] = ()
    # The inputs that the reference's `make_inputs` gives. The others are random.
    made_inputs: tuple[str, ...] = ()

    def _tensors(self, *descriptions: str) -> dict[str, Any]:
        tensors = {}
        for description in descriptions:
            name, *shape = description.split()
            tensors[name] = {"shape": shape, "dtype": dict(self.dtypes).get(name, "bfloat16")}
        return tensors

    @property
    def signature(self) -> str:
        """Such as `run(x[rows, cols]) -> y[rows, cols]`."""
        dtypes, written = dict(self.dtypes), []
        for description in (*self.inputs, self.output):
            name, *shape = description.split()
            written.append(f"{name}[{', '.join(shape)}] {dtypes.get(name, '')}".strip())
        return f"run({', '.join(written[:-1])}) -> {written[-1]}"

    def definition(self) -> dict[str, Any]:
        definition = {
            "name": self.name,
            "op_type": self.family,
            "description": self.description,
            "axes": {axis: {"type": "var"} for axis in self.axes},
            "inputs": self._tensors(*self.inputs),
            "outputs": self._tensors(self.output),
            "reference": _HEADING + dedent(self.reference),
        }
        if self.made_inputs:
            definition["custom_inputs_entrypoint"] = _INPUT_MAKER
        return definition

    def workloads(self, *, on_cpu: bool) -> list[dict[str, Any]]:
        inputs = {
            name: {"type": "custom" if name in self.made_inputs else "random"}
            for name in self._tensors(*self.inputs)
        }
        cases = self.cpu_cases if on_cpu else self.gpu_cases
        return [{"axes": dict(zip(self.axes, c, strict=True)), "inputs": inputs} for c in cases]


_PROBLEMS = (
    BuiltIn(
        "rmsnorm",
        "rmsnorm",
        "RMSNorm of each row, with epsilon 1e-6.",
        ("x rows hidden", "weight hidden"),
        "y rows hidden",
        """
        def run(x, weight):
            wide = x.float()
            scale = torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-6)
            return (wide * scale * weight.float()).to(x.dtype)
        """,
        ("rows", "hidden"),
        gpu_cases=((2048, 4096), (16384, 4096), (16384, 7168)),
        cpu_cases=((64, 4096), (256, 4096)),
    ),
    BuiltIn(
        "fused_add_rmsnorm",
        "rmsnorm",
        "RMSNorm of the sum of x and a residual, with epsilon 1e-6.",
        ("x rows hidden", "residual rows hidden", "weight hidden"),
        "y rows hidden",
        """
        def run(x, residual, weight):
            total = x.float() + residual.float()
            scale = torch.rsqrt(total.pow(2).mean(-1, keepdim=True) + 1e-6)
            return (total * scale * weight.float()).to(x.dtype)
        """,
        ("rows", "hidden"),
        gpu_cases=((2048, 4096), (16384, 4096), (16384, 7168)),
        cpu_cases=((64, 4096), (256, 4096)),
    ),
    BuiltIn(
        "layernorm",
        "layernorm",
        "LayerNorm of each row, with epsilon 1e-5.",
        ("x rows hidden", "weight hidden", "bias hidden"),
        "y rows hidden",
        """
        def run(x, weight, bias):
            return torch.nn.functional.layer_norm(x, x.shape[-1:], weight, bias, eps=1e-5)
        """,
        ("rows", "hidden"),
        gpu_cases=((16384, 1600), (16384, 4096), (4096, 12288)),
        cpu_cases=((256, 1600), (256, 4096)),
    ),
    BuiltIn(
        "softmax",
        "softmax",
        "Softmax of each row.",
        ("x rows cols",),
        "y rows cols",
        """
        def run(x):
            return torch.softmax(x, dim=-1)
        """,
        ("rows", "cols"),
        gpu_cases=((16384, 4096), (4096, 32000), (1024, 128256)),
        cpu_cases=((256, 4096), (32, 32000)),
    ),
    BuiltIn(
        "silu_mul",
        "activation",
        "SiLU of the gate times the up projection, as in a SwiGLU layer.",
        ("gate rows hidden", "up rows hidden"),
        "y rows hidden",
        """
        def run(gate, up):
            return (torch.nn.functional.silu(gate.float()) * up.float()).to(gate.dtype)
        """,
        ("rows", "hidden"),
        gpu_cases=((2048, 14336), (8192, 14336), (4096, 28672)),
        cpu_cases=((16, 14336), (64, 14336)),
    ),
    BuiltIn(
        "rope",
        "rope",
        "Rotary position embedding, which turns each head's two halves against each other.",
        ("x tokens heads head_dim", "cos tokens head_dim", "sin tokens head_dim"),
        "y tokens heads head_dim",
        """
        def run(x, cos, sin):
            wide = x.float()
            first, second = wide.chunk(2, dim=-1)
            turned = torch.cat([-second, first], dim=-1)
            return (wide * cos[:, None].float() + turned * sin[:, None].float()).to(x.dtype)


        def make_inputs(axes, device):
            angles = 2 * torch.pi * torch.rand(axes["tokens"], axes["head_dim"] // 2, device=device)
            angles = torch.cat([angles, angles], dim=-1)
            return {"cos": angles.cos().bfloat16(), "sin": angles.sin().bfloat16()}
        """,
        ("tokens", "heads", "head_dim"),
        gpu_cases=((2048, 32, 128), (16384, 32, 128), (8192, 64, 128)),
        cpu_cases=((64, 32, 128), (256, 32, 128)),
        made_inputs=("cos", "sin"),
    ),
    BuiltIn(
        "gemm",
        "gemm",
        "The product of a and the transpose of b, as in a linear layer.",
        ("a m k", "b n k"),
        "c m n",
        """
        def run(a, b):
            return a @ b.T
        """,
        ("m", "n", "k"),
        gpu_cases=((16, 14336, 4096), (4096, 4096, 4096), (4096, 14336, 4096)),
        cpu_cases=((8, 1024, 1024), (64, 512, 512)),
    ),
    BuiltIn(
        "causal_attention",
        "attention",
        "Scaled dot-product attention in which no token sees a later one.",
        ("q batch heads seq head_dim", "k batch heads seq head_dim", "v batch heads seq head_dim"),
        "out batch heads seq head_dim",
        """
        def run(q, k, v):
            return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        """,
        ("batch", "heads", "seq", "head_dim"),
        gpu_cases=((8, 32, 1024, 128), (2, 32, 4096, 128), (1, 32, 8192, 128)),
        cpu_cases=((1, 4, 64, 128), (1, 2, 256, 128)),
    ),
    BuiltIn(
        "cross_entropy",
        "cross-entropy",
        "The cross-entropy loss of each row of logits, in fp32.",
        ("logits rows vocab", "target rows"),
        "loss rows",
        """
        def run(logits, target):
            return torch.nn.functional.cross_entropy(logits.float(), target, reduction="none")


        def make_inputs(axes, device):
            return {"target": torch.randint(axes["vocab"], (axes["rows"],), device=device)}
        """,
        ("rows", "vocab"),
        gpu_cases=((4096, 32000), (1024, 128256), (4096, 128256)),
        cpu_cases=((32, 32000), (8, 128256)),
        dtypes=(("target", "int64"), ("loss", "float32")),
        made_inputs=("target",),
    ),
)
BUILT_IN = {problem.name: problem for problem in _PROBLEMS}
