"""The Arena as plain rows, shared by the pages, the API and `cohorts`.

Every builder makes a fixed number of queries. Money is a float of dollars, to the cent. Prices,
returns and rates are fractions. Times are datetimes, and a week is the date of its Sunday.
`entrant` is a slug, `cohort` a cohort's id and `market` Polymarket's id. Unknown is None.
The keys of each row are described once, by its shape in `api/arena_shapes.py`.

- `standings`: the leaderboard, one model's record, and the stated probabilities
- `cohorts`: cohorts with their agents and open positions
- `statements`: every movement of a portfolio's cash
- `markets`: the searchable list, and one market
- `decisions`: the feed
- `history`: value over time
- `books`: the portfolios behind them, which each process keeps up to date

An unknown id raises `Http404`, and a bad choice `scope.BadParameter`.
"""
