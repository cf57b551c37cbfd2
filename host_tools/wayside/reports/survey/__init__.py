"""A survey for its reader: a page, a workbook or a tidy table."""
