"""What git's post-checkout hook runs in a new worktree. Its name is written into that hook."""

from pathlib import Path

from doxa.doors.hosts.worktrees import refresh_links

if __name__ == "__main__":
    refresh_links(Path().resolve())
