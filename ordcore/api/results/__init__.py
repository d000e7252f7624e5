"""What the calls give back.

These modules load the models and pandas, which takes a second or two. So a call imports them only
once it has read and checked its input.
"""
