"""From summaries to results: run the checks, then draw the verdict, findings and conclusion."""
