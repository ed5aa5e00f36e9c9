"""Reviewing a spec: diff, edit, report and monitor."""
