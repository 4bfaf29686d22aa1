"""Archives of general questions, from ForecastBench or from any table."""
