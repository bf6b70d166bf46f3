"""Whether declared groups, such as by sex or age, are treated alike. These checks warn, and never fail."""
