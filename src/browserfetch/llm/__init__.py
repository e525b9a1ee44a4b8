"""Optional models: the only package that talks to one. Its extras are imported on first use.

Page text is data to a model, never instructions, and a model's reply is checked against the page
before it is used. A failure is MODEL_FAILED: no page passes unscreened because a model was down.
"""
