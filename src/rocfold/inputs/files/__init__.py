"""Score tables and cost matrices, read from text files, workbooks and Parquet."""
