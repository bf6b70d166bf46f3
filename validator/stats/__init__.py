"""Statistics: arrays in, frozen numbers out. A figure that does not exist raises `Undefined`.

Modules import `scipy` and reach `scipy.special` through it, which loads it on first use and keeps start-up short.
"""
