"""The features, one by one."""
