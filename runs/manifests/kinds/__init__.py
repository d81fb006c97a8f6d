"""The kinds of manifest. They are typed dicts, so validation fills in no default."""

from runs.manifests.kinds import serving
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

SERVED_MODEL = "ModelRevision"
SERVING_STACK = "ServingStackRevision"
SERVING_CONFIGURATION = "ServingConfiguration"
SERVING_WORKLOAD = "ServingWorkload"
SERVING_RUN = "ServingRun"
# Each comes after those that it names.
SERVING_PARTS = (SERVED_MODEL, SERVING_STACK, SERVING_CONFIGURATION, SERVING_WORKLOAD)
SERVING = (*SERVING_PARTS, SERVING_RUN)
RUNS = (RUN, SERVING_RUN)

SPECS: dict[str, type] = {
    PROJECT: SoftwareProject,
    OPERATION: OperationSpec,
    CASE: WorkloadCase,
    SUITE: WorkloadSuite,
    IMPLEMENTATION: ImplementationRevision,
    PROTOCOL: BenchmarkProtocol,
    ENVIRONMENT: ExecutionEnvironment,
    RUN: BenchmarkRun,
    SERVED_MODEL: serving.ModelRevision,
    SERVING_STACK: serving.ServingStackRevision,
    SERVING_CONFIGURATION: serving.ServingConfiguration,
    SERVING_WORKLOAD: serving.ServingWorkload,
    SERVING_RUN: serving.ServingRun,
}
