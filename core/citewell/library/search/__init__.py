"""One index over reports, claims, saved pages and notes: by words, and by meaning."""
