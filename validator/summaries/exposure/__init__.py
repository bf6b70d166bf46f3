"""Amounts of money: summed beside the counts, and never in place of them."""
