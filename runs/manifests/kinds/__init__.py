"""The eight kinds. They are typed dicts, so validation fills in no default."""

from runs.manifests.kinds.implementation import ImplementationRevision, SoftwareProject
from runs.manifests.kinds.operation import OperationSpec, WorkloadCase, WorkloadSuite
from runs.manifests.kinds.run import BenchmarkRun
from runs.manifests.kinds.setup import BenchmarkProtocol, ExecutionEnvironment

API_VERSION = "kernelindex.dev/v1alpha1"

PROJECT = "SoftwareProject"
OPERATION = "OperationSpec"
CASE = "WorkloadCase"
SUITE = "WorkloadSuite"
IMPLEMENTATION = "ImplementationRevision"
PROTOCOL = "BenchmarkProtocol"
ENVIRONMENT = "ExecutionEnvironment"
RUN = "BenchmarkRun"
WORKLOADS = (CASE, SUITE)

SPECS: dict[str, type] = {
    PROJECT: SoftwareProject,
    OPERATION: OperationSpec,
    CASE: WorkloadCase,
    SUITE: WorkloadSuite,
    IMPLEMENTATION: ImplementationRevision,
    PROTOCOL: BenchmarkProtocol,
    ENVIRONMENT: ExecutionEnvironment,
    RUN: BenchmarkRun,
}
