"""The window. `app.py` starts it, `window.py` joins its parts, and each folder holds one view."""
