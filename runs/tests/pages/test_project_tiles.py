import pytest

from runs.tests import samples as s

pytestmark = pytest.mark.django_db


def test_the_tiles_count_within_the_chosen_gpu(client):
    *_, run = s.publish(
        s.result(),
        s.result(workload=s.case(64)),
        s.result(env=s.environment("NVIDIA H100", "sm_90")),
    )
    address = run.project.get_absolute_url()
    assert "3 runs see them all" in s.page_text(client.get(address))
    response = client.get(address, {"hardware": run.hardware.slug})
    assert "1 run see them all" in s.page_text(response)
    assert f"Its wins and runs on {run.hardware}" in s.page_text(response)
    assert f"?project={run.project.slug}&amp;hardware={run.hardware.slug}" in response.text
