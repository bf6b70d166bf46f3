"""The writers of the cover and of each section. build.py puts them in order."""
