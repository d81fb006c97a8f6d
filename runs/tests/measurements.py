"""Small files as `kernelindex measure --output` writes them, with made-up times."""

import json

from runs.manifests.canonical import digest_of_bytes

REFERENCE = "import torch\n\n\ndef run(x):\n    return torch.softmax(x, dim=-1)\n"
KERNEL = "def run(x):\n    e = (x - x.amax(-1, True)).exp()\n    return e / e.sum(-1, True)\n"
DEFINITION = {
    "name": "softmax_rows",
    "op_type": "softmax",
    "axes": {"rows": {"type": "var"}, "cols": {"type": "const", "value": 4096}},
    "inputs": {"x": {"shape": ["rows", "cols"], "dtype": "float32"}},
    "outputs": {"y": {"shape": ["rows", "cols"], "dtype": "float32"}},
}
CPU = {"name": "AMD EPYC", "timer": "host_clock", "software": {"torch": "2.13.0", "threads": "2"}}
GPU = {"name": "NVIDIA B200", "timer": "device_events", "software": {"torch": "2.13.0"}}


def code(name, text, license="MIT"):
    data = text.encode()
    return {
        "name": name,
        "language": "python",
        "path": f"{name}.py",
        "symbol": "run",
        "interface": "returns",
        "source": {"digest": digest_of_bytes(data), "sizeBytes": len(data), "text": text},
        **({"license": license} if license else {}),
    }


def samples(nanoseconds):
    """Five processes of three calls, whose median is `nanoseconds`."""
    levels = [round(nanoseconds * share) for share in (0.98, 0.99, 1, 1.01, 1.02)]
    return [[level - 1, level, level + 1] for level in levels]


def result(name, outcome):
    """`outcome` is a time, or the reason for a failure."""
    if isinstance(outcome, str):
        return {"implementation": name, "status": "incorrect_numerical", "reason": outcome}
    return {"implementation": name, "status": "passed", "error": 1e-7, "samples": samples(outcome)}


def measurement(
    outcome=50_000,
    *,
    reference_ns=100_000,
    kernel=KERNEL,
    reference=REFERENCE,
    definition=DEFINITION,
    axes=None,
    device=CPU,
    license="MIT",
    at="2026-08-01T12:00:00.000Z",
):
    inputs = {name: {"type": "random"} for name in definition["inputs"]}
    case = {
        "workload": {"axes": axes or {"rows": 256}, "inputs": inputs},
        "limits": [1e-4],
        "results": [result("reference", reference_ns), result("mine", outcome)],
    }
    return {
        "kernelindexMeasure": 1,
        "observedAt": at,
        "device": device,
        "problem": {"name": definition["name"], "definition": definition},
        "implementations": [code("reference", reference, license), code("mine", kernel, license)],
        "cases": [case],
    }


def saved(folder, content, name="measured.json"):
    path = folder / name
    path.write_text(json.dumps(content))
    return path
