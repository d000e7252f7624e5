cores: all
# The default scheduler solves an integer programme each time a job ends.
scheduler: greedy
