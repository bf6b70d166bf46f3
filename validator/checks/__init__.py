"""The checks: what a check of your own imports from here, and then a folder of built-in ones for each area."""

from validator.checks.base import Case, Check, Concern, Result, check
from validator.checks.discovery import catalogue, rules
from validator.checks.tables import column, table

__all__ = ["Case", "Check", "Concern", "Result", "catalogue", "check", "column", "rules", "table"]
