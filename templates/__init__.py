"""The built-in templates, styles and font, installed as `validator.templates`."""
