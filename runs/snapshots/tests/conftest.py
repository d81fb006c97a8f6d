from runs.suites.tests.conftest import _what_is_stored_stays_right, member

__all__ = ["_what_is_stored_stays_right", "member"]
