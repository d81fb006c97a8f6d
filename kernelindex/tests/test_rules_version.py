import pytest
from django.core.management import CommandError, call_command

from runs.actions.verify import differences
from runs.management.schema import require_schema
from runs.models import ComparisonGroup, Operation, Run, SiteState, Standing
from runs.models.site_state import RULES_VERSION, current_token


@pytest.fixture
def starter(transactional_db):
    call_command("ingest", "--starter", verbosity=0)


def test_migrate_recomputes_what_earlier_rules_derived_and_only_once(starter):
    assert SiteState.objects.get().rules_version == RULES_VERSION
    Standing.objects.all().delete()
    ComparisonGroup.objects.update(outline=[])
    Operation.objects.update(run_count=99, family="other")
    Run.objects.update(held=True, benchmark="other")
    SiteState.objects.update(rules_version=RULES_VERSION - 1)
    with pytest.raises(CommandError, match="Run `migrate` first"):
        require_schema()

    call_command("migrate", verbosity=0)
    assert list(differences()) == []
    require_schema()
    token = current_token()
    call_command("migrate", verbosity=0)
    assert current_token() == token
