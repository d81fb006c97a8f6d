"""What the five starter dossiers must show once the catalog is held."""

from runs.tests.samples import page_text

DOSSIERS = [
    (
        "2d2bf3f82b16e77e",
        "1b8593542d020029",
        "416.2 µs",
        "SOL 0.3007",
        "0.44×",
        "0/16",
        "The only result",
        "SAM hq mask decoder IoU hypernetwork fusion backward",
    ),
    (
        "fefc5c7d35e831c1",
        "c3f2a13aa8c7d683",
        "238.5 µs",
        "SOL 0.4479",
        "0.82×",
        "1/16",
        "The only result",
        "Seqlen-finetuned-reconstructed Hyena gating and output projection",
    ),
    (
        "4d8f6fabe6f2a1c7",
        "38da4cb5622d9d11",
        "48.4 µs",
        "SOL 0.6108",
        "2.30×",
        "13/16",
        "Rank 3 of 3",
        "Masked softmax with attention dropout backward",
    ),
    (
        "60d7d1dec2c94e84",
        "b41b0ef603765c6a",
        "836.7 µs",
        "SOL 0.3296",
        "0.53×",
        "0/16",
        "Rank 2 of 2",
        "KV shared attention with RoPE",
    ),
    (
        "de3c53da46f29d01",
        "6582f69954774d85",
        "69.5 µs",
        "SOL 0.8993",
        "8.23×",
        "16/16",
        "The only result",
        "NVFP4 vision temporal patch merge with projection",
    ),
]


def assert_dossier_page(client, dossier):
    digest, key, *facts, operation = dossier
    text = page_text(client.get(f"/runs/{digest}", follow=True))
    common = ["suite of 16 cases", "mean latency", "NVIDIA B200 (sm_100)", "submission/"]
    for fact in [
        f"sha256:{digest}",
        f"sha256:{key}",
        *facts,
        f"All results for {operation}",
        *common,
    ]:
        assert fact in text
    assert "not held yet" not in text.lower()
