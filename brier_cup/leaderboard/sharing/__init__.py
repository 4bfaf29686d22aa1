"""What travels away from the site: link previews, the feed and the embedded leaderboard."""
