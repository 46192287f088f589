"""One module for each step of the app. A page lays out components, and keeps nothing."""
