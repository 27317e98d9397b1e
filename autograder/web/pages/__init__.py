"""The routes. They read requests and render answers; the modules above them do the work."""
