"""From bytes to cells: text files, workbooks and typed columns, within the size limits."""
