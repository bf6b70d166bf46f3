"""The rules, sentences and exhibits that several checks share."""
