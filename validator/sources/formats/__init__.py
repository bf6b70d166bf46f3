"""A reader for each format. Each gives a `RawTable` of raw parts."""
