"""The solvers of the models that cut one score into grades. `problem.py` states the objective."""
