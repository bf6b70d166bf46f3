"""The audit pack: writing it whole, proving it unchanged, and reading an earlier one."""
