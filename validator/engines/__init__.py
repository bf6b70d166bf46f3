"""An engine runs a task on every batch and merges the answers. It knows no statistic."""
