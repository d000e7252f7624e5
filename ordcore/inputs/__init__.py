"""Reading and encoding users' tables and votes."""
