"""Keeps the result file small, and free of anything that identifies the machine's owner."""


def pytest_benchmark_update_json(output_json):
    machine = output_json["machine_info"]
    output_json["machine_info"] = {
        **{key: machine[key] for key in ("machine", "system", "python_version")},
        "cpu": {"brand_raw": machine["cpu"].get("brand_raw")},
    }
    output_json["commit_info"] = {}
    for benchmark in output_json["benchmarks"]:
        benchmark["stats"].pop("data", None)
