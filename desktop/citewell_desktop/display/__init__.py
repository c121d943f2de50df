"""What every view is made of: the theme, widgets, styled text and wording."""
