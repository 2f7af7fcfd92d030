"""The attacker's side. Nothing here can see an item score, a split or anything held out."""
