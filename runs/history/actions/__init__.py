"""Following a project over its commits: who may publish, publishing, and announcing."""
