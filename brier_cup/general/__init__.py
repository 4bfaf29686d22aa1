"""General questions: any that is no match, imported or posed live."""
