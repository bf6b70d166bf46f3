"""The report as typed sections, paragraphs, tables and figures. Its order, numbers and words are settled here."""
