"""The least that any ingest must do: decompress an export, parse it and hash its manifests."""

import hashlib
import json
import sys
import time

import rfc8785

from runs.compression import zstd

if __name__ == "__main__":
    start = time.perf_counter()
    with zstd.open(sys.argv[1], "rt", encoding="utf-8") as lines:
        for line in lines:
            manifest = json.loads(line)["row"].get("manifest")
            for part in (
                manifest.values() if manifest and "run" in manifest else filter(None, [manifest])
            ):
                hashed = {key: part[key] for key in ("apiVersion", "kind", "spec")}
                hashlib.sha256(rfc8785.dumps(hashed)).hexdigest()
    print(time.perf_counter() - start)
