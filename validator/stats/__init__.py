"""Statistics: arrays in, frozen numbers out. A figure that does not exist raises `Undefined`."""
