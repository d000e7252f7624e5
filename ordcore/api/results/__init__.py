"""What the calls give back.

These modules load the models, which takes a second. So a call imports them only
once it has read and checked its input.
"""
