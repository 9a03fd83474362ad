"""Tables in files: CSV and other delimited text, Parquet and workbooks."""

from hannan.files.read import read_table
from hannan.files.write import check_table_path, write_table

__all__ = ["check_table_path", "read_table", "write_table"]
