"""The time to an event, with prepayment and censoring."""
