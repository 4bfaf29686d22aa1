"""A competition's result, ready for a paper: data, tables, figures and a data card."""
