"""As much of CSS as says whether text is shown and how it is set out, for pages not rendered."""
