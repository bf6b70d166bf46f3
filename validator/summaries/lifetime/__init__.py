"""How long the rows are followed, and what that shows at each horizon."""
