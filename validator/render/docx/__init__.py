"""report.docx. python-docx keeps the file's parts; their content is written as XML, which is far quicker."""
