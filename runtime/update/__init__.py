"""Signed releases, tried beside the running one."""
