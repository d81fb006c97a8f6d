"""Scoreboards: how systems do over all the problems of a suite."""
