"""The whole job in a browser: ask, call, show. Training processes import this, so it loads nothing."""
