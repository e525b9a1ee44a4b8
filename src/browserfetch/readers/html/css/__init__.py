"""As much of CSS as says whether text is shown and how it is set out, for pages not rendered.

What must hold: a rule that cannot be judged never hides anything, and the work stays in
proportion to the size of the page and its sheets.
"""
