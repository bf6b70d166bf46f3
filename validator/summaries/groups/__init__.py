"""The groups whose treatment is compared, such as by sex or age."""
