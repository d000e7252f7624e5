"""What every report is made of: sections, tables and charts. One template shows them all."""
