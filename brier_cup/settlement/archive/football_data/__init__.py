"""The CSV files of football-data.co.uk."""
