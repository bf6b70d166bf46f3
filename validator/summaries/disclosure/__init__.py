"""No output tells apart fewer than `privacy.least_rows` rows. `rules` decides; the other modules count and apply."""
